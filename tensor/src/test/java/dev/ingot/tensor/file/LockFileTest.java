package dev.ingot.tensor.file;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LockFileTest {
  private static final int ADDITIONS = 300;

  @TempDir Path folder;

  @Test
  void losesNoUpdateAmongProcessesThatUseOtherNamesForOneFile() throws Exception {
    Path count = Files.writeString(folder.resolve("count"), "0");
    Path link = Files.createSymbolicLink(folder.resolve("link"), count);
    List<Process> adders =
        List.of(Jvm.start(Adder.class, count.toString()), Jvm.start(Adder.class, link.toString()));
    for (Process adder : adders) {
      assertThat(adder.getInputStream().read()).isNotNegative();
    }
    for (Process adder : adders) {
      adder.getOutputStream().close();
    }
    add(count);
    for (Process adder : adders) {
      assertThat(adder.waitFor()).isZero();
    }
    assertThat(count).hasContent(Integer.toString(3 * ADDITIONS));
    assertThat(folder.toFile().list()).containsExactlyInAnyOrder("count", "link");
  }

  @Test
  void takesOverTheFileOfAHolderThatDied() throws IOException {
    Path file = Files.createFile(folder.resolve("lock"));
    Optional<LockFile> lock = LockFile.tryTake(file);
    assertThat(LockFile.tryTake(file)).isEmpty();
    lock.orElseThrow().close();
    assertThat(folder).isEmptyDirectory();
  }

  private static void add(Path count) {
    Runnable addOne =
        () -> {
          try {
            Files.writeString(count, "" + (Integer.parseInt(Files.readString(count)) + 1));
          } catch (IOException e) {
            throw new UncheckedIOException(e);
          }
        };
    for (int i = 0; i < ADDITIONS; i++) {
      LockFile.holding(count, () -> LockFile.holding(count, addOne));
    }
  }

  static final class Adder {
    private Adder() {}

    public static void main(String[] args) throws IOException {
      System.out.println();
      System.in.readAllBytes();
      add(Path.of(args[0]));
    }
  }
}
