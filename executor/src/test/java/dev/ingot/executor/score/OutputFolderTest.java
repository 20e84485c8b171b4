package dev.ingot.executor.score;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.executor.Folder;
import dev.ingot.executor.Job;
import dev.ingot.executor.JobListener;
import dev.ingot.executor.JobOptions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Which files a scoring job replaces, and how. */
class OutputFolderTest {
  private static final String LINE = "1 1 1 99 2 1 0.5\n";
  private static final String IN_THE_WAY = ": is in the way of the results, and no job has written";

  private Folder folder;

  @BeforeEach
  void start(@TempDir Path root) {
    folder = new Folder(root);
    folder.data("a", LINE, "b", LINE);
  }

  @ParameterizedTest
  @ValueSource(strings = {"out/c", "out/_set_aside/c"})
  void removesNothingWhileAFileThatItDidNotWriteIsInTheWay(String name) {
    folder.run();
    folder.job("", "outputs: 'loss'");
    folder.data("a", LINE, "c", LINE);
    folder.write(name, "mine");
    assertThat(folder.failure(folder::run)).startsWith(name + IN_THE_WAY);
    assertThat(folder.read(name)).isEqualTo("mine");
    assertThat(folder.read("out/a")).isEqualTo("1.5\n");
    folder.overwrite();
    assertThat(folder.read("out/a") + folder.read("out/c")).isEqualTo("0.5\n0.5\n");
    assertThat(folder.path("out/.ingot/former")).isEmptyDirectory();
  }

  @ParameterizedTest
  @ValueSource(strings = {"9.5\n", "1.5\tchecked\n", "no"})
  void keepsAResultThatSomeoneHasEdited(String edited) {
    folder.run();
    folder.write("out/b", edited);
    for (int run = 0; run < 2; run++) {
      assertThat(folder.failure(folder::run)).startsWith("out/b" + IN_THE_WAY);
      assertThat(folder.read("out/b")).isEqualTo(edited);
    }
  }

  @Test
  void keepsAFileThatAppearsWhileItRuns() {
    folder.run();
    folder.write("b", LINE + LINE);
    JobListener intruder =
        new JobListener() {
          @Override
          public void notice(String outOfDate) {
            folder.write("out/b", "mine");
          }
        };
    Job job = Job.parse(folder.path("job.conf"), JobOptions.defaults().withListener(intruder));
    assertThat(folder.failure(job::run)).startsWith("out/b" + IN_THE_WAY);
    assertThat(folder.read("out/b")).isEqualTo("mine");
  }

  @Test
  @DisabledOnOs(value = OS.WINDOWS, disabledReason = "it needs links and POSIX permissions")
  void keepsLinksAndPermissionsAcrossAJobThatStops() throws IOException {
    folder.run();
    Path real = Files.move(folder.path("out/b"), folder.path("elsewhere"));
    Files.createSymbolicLink(folder.path("out/b"), real);
    var owner = PosixFilePermissions.fromString("rw-------");
    Files.setPosixFilePermissions(real, owner);
    Files.setPosixFilePermissions(folder.path("out/a"), owner);
    folder.data("a", "oops", "b", LINE + LINE);
    assertThat(folder.failure(folder::run)).startsWith("a:1: ");
    folder.write("a", LINE);
    folder.run();
    assertThat(folder.path("out/b")).isSymbolicLink();
    assertThat(folder.read("elsewhere")).isEqualTo("1.5\n1.5\n");
    assertThat(Files.getPosixFilePermissions(real)).isEqualTo(owner);
    assertThat(Files.getPosixFilePermissions(folder.path("out/a"))).isEqualTo(owner);
  }
}
