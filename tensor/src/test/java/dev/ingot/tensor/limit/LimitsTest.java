package dev.ingot.tensor.limit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.ImageInput;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Npy;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.file.TextFile;
import java.awt.image.BufferedImage;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.lang.reflect.Field;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import javax.imageio.ImageIO;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LimitsTest {
  @TempDir Path folder;

  @Test
  void theManualStatesEachLimit() throws IOException, IllegalAccessException {
    Map<String, Object> limits = new HashMap<>();
    for (Field field : Limits.class.getFields()) {
      limits.put(field.getName(), field.get(null));
    }
    Map<String, Object> stated =
        Pattern.compile("\\| ([\\d,]+) \\| `(\\w+)` \\|")
            .matcher(Files.readString(Path.of("../docs/limits.md")))
            .results()
            .collect(
                Collectors.toMap(
                    row -> row.group(2), row -> Integer.valueOf(row.group(1).replace(",", ""))));
    assertThat(stated).isEqualTo(limits);
  }

  @Test
  void refusesATensorThatIsLargerThanTheHeap() {
    long count = Runtime.getRuntime().maxMemory() / Long.BYTES + 1;
    assumeTrue(count <= Limits.ELEMENTS, "the heap holds any tensor");
    assertThatThrownBy(() -> Tensor.zeros(ElementType.I64, count))
        .isInstanceOf(IngotException.class)
        .hasMessageContaining("raise -Xmx");
  }

  @Test
  void refusesALongText() throws IOException {
    Path file = folder.resolve("long.ir");
    try (RandomAccessFile sparse = new RandomAccessFile(file.toFile(), "rw")) {
      sparse.setLength(Limits.TEXT_BYTES + 1);
    }
    assertThatThrownBy(() -> TextFile.read(file))
        .hasMessageEndingWith("long.ir: cannot be read: a text file may have at most 64 MB");
  }

  @ParameterizedTest
  @CsvSource({"40000, 40000", "60000000, 1"})
  void refusesAPictureByTheSizeThatItDeclares(int width, int height) throws IOException {
    Path file = folder.resolve("p.png");
    ByteBuffer png = ByteBuffer.wrap(png(file));
    Files.write(file, png.putInt(16, width).putInt(20, height).array());
    assertThatThrownBy(() -> ImageInput.of(8, 8).read(file))
        .hasMessageContaining("p.png: cannot be read: it is " + width + " by " + height);
  }

  @Test
  void namesAPictureThatIsCutShort() throws IOException {
    Path file = folder.resolve("p.png");
    Files.write(file, Arrays.copyOf(png(file), 44));
    assertThatThrownBy(() -> ImageInput.decode(file)).hasMessageContaining("p.png: cannot be read");
  }

  @Test
  void refusesALongArrayHeader() throws IOException {
    ByteBuffer npy = ByteBuffer.allocate(100_000).order(ByteOrder.LITTLE_ENDIAN);
    npy.put("\u0093NUMPY\2\0".getBytes(StandardCharsets.ISO_8859_1)).putInt(70_000);
    Path file = Files.write(folder.resolve("x.npy"), npy.array());
    assertThatThrownBy(() -> Npy.read(file))
        .hasMessageContaining("x.npy: a header may have at most");
  }

  private static byte[] png(Path file) throws IOException {
    ImageIO.write(new BufferedImage(2, 2, BufferedImage.TYPE_INT_RGB), "png", file.toFile());
    return Files.readAllBytes(file);
  }
}
