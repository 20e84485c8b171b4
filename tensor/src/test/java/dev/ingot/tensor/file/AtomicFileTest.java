package dev.ingot.tensor.file;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class AtomicFileTest {
  @TempDir Path folder;

  @Test
  void removesWhatAKilledWriterHasLeftAndNothingElse() throws IOException {
    Path file = folder.resolve("net.jar");
    Path abandoned = Files.createFile(PartialFiles.beside(file));
    Path inUse = Files.createFile(PartialFiles.beside(file));
    Path foreign = Files.createFile(folder.resolve(".ingot-download.partial"));
    for (Path old : List.of(abandoned, foreign)) {
      Files.setLastModifiedTime(old, FileTime.fromMillis(0));
    }
    AtomicFile.write(file, "whole");
    try (Stream<Path> left = Files.list(folder)) {
      assertThat(left).containsExactlyInAnyOrder(file, inUse, foreign);
    }
  }

  @Test
  void leavesNothingWhenItsProcessIsToldToEnd() throws IOException, InterruptedException {
    Process writer =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-cp",
                System.getProperty("java.class.path"),
                Quitter.class.getName(),
                folder.resolve("net.jar").toString())
            .start();
    assertThat(writer.waitFor()).isEqualTo(Quitter.STATUS);
    assertThat(folder).isEmptyDirectory();
  }

  /** Shuts down in the middle of a write, as Ctrl-C makes a JVM do. */
  static final class Quitter {
    static final int STATUS = 130;

    private Quitter() {}

    public static void main(String[] args) {
      AtomicFile.writePositioned(Path.of(args[0]), channel -> System.exit(STATUS));
    }
  }
}
