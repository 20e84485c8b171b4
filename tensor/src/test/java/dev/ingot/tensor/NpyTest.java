package dev.ingot.tensor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ingot.tensor.random.RandomTensors;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class NpyTest {
  @TempDir Path folder;

  @ParameterizedTest
  @EnumSource
  void readsWhatItWrote(ElementType type) {
    for (long[] shape : new long[][] {{}, {0, 3}, {5}, {70, 3, 100}}) {
      Tensor tensor = new RandomTensors(1).next(type, shape);
      Npy.write(folder.resolve("t.npy"), tensor);
      assertThat(NpyFormat.asWanted(Npy.readExact(folder.resolve("t.npy")), type))
          .isEqualTo(tensor);
    }
  }

  @Test
  void readsBigEndianDoublesInFortranOrder() throws IOException {
    ByteBuffer data = ByteBuffer.allocate(48);
    data.asDoubleBuffer().put(new double[] {1, 4, 2, 5, 3, 6});
    Path file = npy("{'descr': '>f8', 'fortran_order': True, 'shape': (2, 3), }", data.array());
    assertThat(Npy.read(file)).isEqualTo(Tensor.of(new float[] {1, 2, 3, 4, 5, 6}, 2, 3));
  }

  @Test
  void refusesAHugeShapeWithoutAllocatingIt() throws IOException {
    Path file =
        npy("{'descr': '<f4', 'fortran_order': False, 'shape': (2000000000,)}", new byte[4]);
    assertThatThrownBy(() -> Npy.read(file))
        .hasMessage(
            file + ": the shape [2000000000] needs 8000000000 bytes of data, but the file has 4");
  }

  @Test
  void namesTheFileForEveryTruncation() throws IOException {
    Path file = folder.resolve("t.npy");
    Npy.write(file, Tensor.of(new float[] {1, 2}, 2));
    byte[] whole = Files.readAllBytes(file);
    for (int length = 0; length < whole.length; length++) {
      Files.write(file, Arrays.copyOf(whole, length));
      assertThatThrownBy(() -> Npy.read(file))
          .isInstanceOf(IngotException.class)
          .hasMessageStartingWith(file + ": ");
    }
  }

  @Test
  void failedWriteKeepsTheEarlierFile() throws IOException {
    Path file = Files.writeString(folder.resolve("kept"), "earlier");
    AtomicFile.Contents failing =
        out -> {
          out.write(1);
          throw new IOException("No space left on device");
        };
    assertThatThrownBy(() -> AtomicFile.write(file, failing))
        .hasMessage(file + ": cannot be written: No space left on device");
    assertThat(file).hasContent("earlier");
    assertThat(folder.toFile().list()).containsExactly("kept");
  }

  private Path npy(String header, byte[] data) throws IOException {
    ByteBuffer bytes = ByteBuffer.allocate(10 + header.length() + data.length);
    bytes
        .order(ByteOrder.LITTLE_ENDIAN)
        .put("\u0093NUMPY\1\0".getBytes(StandardCharsets.ISO_8859_1));
    bytes
        .putShort((short) header.length())
        .put(header.getBytes(StandardCharsets.US_ASCII))
        .put(data);
    return Files.write(folder.resolve("given.npy"), bytes.array());
  }
}
