package dev.ingot.tensor;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.ingot.tensor.file.Jvm;
import dev.ingot.tensor.staging.PartialFiles;
import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class AtomicFileTest {
  private static final Tensor TENSOR = Tensor.of(new float[] {1, 2}, 2);

  @TempDir Path folder;

  @Test
  @DisabledOnOs(value = OS.WINDOWS, disabledReason = "symbolic links need a privilege")
  void writesThroughAChainOfLinksWhetherOrNotItsTargetExists() throws IOException {
    Path target = Files.createDirectory(folder.resolve("store")).resolve("v1.npy");
    Path inner = Files.createSymbolicLink(folder.resolve("store/latest"), Path.of("v1.npy"));
    Path outer = Files.createSymbolicLink(folder.resolve("y.npy"), Path.of("store/latest"));
    AtomicFile.write(outer, "first");
    assertThat(target).hasContent("first");
    Npy.write(outer, TENSOR);
    assertThat(Npy.read(target)).isEqualTo(TENSOR);
    assertThat(List.of(inner, outer)).allMatch(Files::isSymbolicLink);
  }

  @Test
  @DisabledOnOs(value = OS.WINDOWS, disabledReason = "symbolic links need a privilege")
  void refusesALoopOfLinks() throws IOException {
    Path loop = Files.createSymbolicLink(folder.resolve("loop"), Path.of("loop"));
    assertThatThrownBy(() -> AtomicFile.write(loop, "text"))
        .hasMessage(loop + ": cannot be written: its symbolic links form a loop");
  }

  @ParameterizedTest
  @ValueSource(strings = {"rw-------", "rw-rw-rw-", "r--r-----", "rwxr-x---"})
  @DisabledOnOs(value = OS.WINDOWS, disabledReason = "it needs POSIX permissions")
  void keepsPermissionsFromTheFirstByteOn(String mode) throws IOException {
    Path file = Files.createFile(folder.resolve("secret"));
    Files.setPosixFilePermissions(file, PosixFilePermissions.fromString(mode));
    AtomicFile.write(
        file, out -> assertThat(files()).hasSize(2).allMatch(each -> mode(each).equals(mode)));
    AtomicFile.writeLike(file, folder.resolve("copy"), out -> {});
    assertThat(files()).map(AtomicFileTest::mode).containsExactly(mode, mode);
  }

  @Test
  @DisabledOnOs(value = OS.WINDOWS, disabledReason = "it needs POSIX permissions")
  void givesANewFileThePermissionsThatAnyOtherGets() throws IOException {
    AtomicFile.write(folder.resolve("new"), "");
    assertThat(mode(folder.resolve("new"))).isEqualTo(mode(Files.createFile(folder.resolve("a"))));
  }

  @Test
  @DisabledOnOs(value = OS.WINDOWS, disabledReason = "it needs POSIX owners")
  void keepsTheOwnerAndTheGroupWhenRootWrites() throws IOException {
    Path file = Files.createFile(folder.resolve("theirs"));
    assumeTrue(Files.getAttribute(file, "unix:uid").equals(0));
    Files.setAttribute(file, "unix:uid", 4242);
    Files.setAttribute(file, "unix:gid", 4343);
    AtomicFile.write(file, "new");
    assertThat(Files.readAttributes(file, "unix:uid,gid"))
        .isEqualTo(Map.of("uid", 4242, "gid", 4343));
  }

  @Test
  @DisabledOnOs(value = OS.WINDOWS, disabledReason = "it needs mkfifo")
  void writesIntoAPipeAndLeavesItOne() throws Exception {
    Path pipe = folder.resolve("pipe");
    assertThat(new ProcessBuilder("mkfifo", pipe.toString()).start().waitFor()).isZero();
    FutureTask<String> reading = new FutureTask<>(() -> Files.readString(pipe));
    Thread reader = new Thread(reading);
    reader.setDaemon(true);
    reader.start();
    AtomicFile.write(pipe, "through");
    assertThat(Files.isRegularFile(pipe)).isFalse();
    assertThat(reading.get()).isEqualTo("through");
  }

  @Test
  void writesIntoAZipFileSystem() throws IOException {
    Path archive = folder.resolve("a.zip");
    try (FileSystem zip = FileSystems.newFileSystem(archive, Map.of("create", "true"))) {
      AtomicFile.write(zip.getPath("d/a"), "first");
      AtomicFile.write(zip.getPath("d/a"), "second");
      assertThat(Files.readString(zip.getPath("d/a"))).isEqualTo("second");
    }
  }

  @Test
  void keepsWritersOfOneFileApart() throws IOException {
    Path file = folder.resolve("file");
    AtomicFile.write(
        file,
        out -> {
          out.write("out".getBytes(UTF_8));
          out.flush();
          AtomicFile.write(file, "inner");
          assertThat(file).hasContent("inner");
          out.write("er".getBytes(UTF_8));
        });
    assertThat(files()).containsExactly(file);
    assertThat(file).hasContent("outer");
  }

  @Test
  void sparesALivingWritersFileHoweverOldAndRemovesAKilledOnesAtOnce() throws Exception {
    Path file = folder.resolve("net.jar");
    Process writer = stalledWriter(file);
    try {
      Path partial = files().get(0);
      Files.setLastModifiedTime(partial, FileTime.fromMillis(0));
      AtomicFile.write(file, "whole");
      assertThat(files()).containsExactlyInAnyOrder(file, partial);
      Files.setLastModifiedTime(partial, FileTime.fromMillis(System.currentTimeMillis()));
    } finally {
      writer.destroyForcibly().waitFor();
    }
    assertThat(file).hasContent("whole");
    AtomicFile.write(file, "again");
    assertThat(files()).containsExactly(file);
  }

  @Test
  void removesWhatWasLeftForOtherFilesOnceItIsOld() throws IOException {
    Path file = folder.resolve("net.jar");
    Path abandoned = Files.createFile(PartialFiles.name(folder, Path.of("other")));
    Path recent = Files.createFile(PartialFiles.name(folder, Path.of("other")));
    Path untagged = Files.createFile(folder.resolve(".ingot-" + UUID.randomUUID() + ".partial"));
    Path foreign = Files.createFile(folder.resolve(".ingot-download.partial"));
    for (Path old : List.of(abandoned, untagged, foreign)) {
      Files.setLastModifiedTime(old, FileTime.fromMillis(0));
    }
    AtomicFile.write(file, "whole");
    assertThat(files()).containsExactlyInAnyOrder(file, recent, foreign);
  }

  @Test
  @DisabledOnOs(value = OS.WINDOWS, disabledReason = "destroy runs no shutdown hooks there")
  void leavesNothingWhenItsProcessIsToldToEnd() throws IOException, InterruptedException {
    Process writer = stalledWriter(folder.resolve("y.npy"));
    writer.toHandle().destroy();
    writer.waitFor();
    assertThat(folder).isEmptyDirectory();
  }

  private List<Path> files() throws IOException {
    try (Stream<Path> files = Files.list(folder)) {
      return files.toList();
    }
  }

  private static String mode(Path file) {
    try {
      return PosixFilePermissions.toString(Files.getPosixFilePermissions(file));
    } catch (IOException e) {
      throw new AssertionError(e);
    }
  }

  /** Returns a process that is in the middle of a write. */
  private static Process stalledWriter(Path file) throws IOException {
    Process writer = Jvm.start(Staller.class, file.toString());
    assertThat(writer.getInputStream().read()).isNotNegative();
    return writer;
  }

  static final class Staller {
    private Staller() {}

    public static void main(String[] args) {
      AtomicFile.write(
          Path.of(args[0]),
          out -> {
            System.out.println();
            out.write(System.in.read());
          });
    }
  }
}
