package dev.ingot.tensor.picture;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.ingot.tensor.ImageInput;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import java.awt.Transparency;
import java.awt.color.ColorSpace;
import java.awt.image.BufferedImage;
import java.awt.image.ColorModel;
import java.awt.image.ComponentColorModel;
import java.awt.image.DataBuffer;
import java.awt.image.IndexColorModel;
import java.awt.image.Raster;
import java.awt.image.WritableRaster;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.zip.CRC32;
import javax.imageio.IIOImage;
import javax.imageio.ImageIO;
import javax.imageio.ImageWriteParam;
import javax.imageio.ImageWriter;
import javax.imageio.stream.ImageOutputStream;
import javax.imageio.stream.MemoryCacheImageOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PicturesTest {
  /** A JPEG keeps the level of a flat block of this side. */
  private static final int BLOCK = 8;

  private static final ImageInput ONE_PIXEL = ImageInput.of(1, 1);

  @TempDir Path folder;

  /** The stored picture has the rows 123 and 456. */
  @ParameterizedTest
  @CsvSource({
    "0, 123 456", "1, 123 456", "2, 321 654", "3, 654 321", "4, 456 123",
    "5, 14 25 36", "6, 41 52 63", "7, 63 52 41", "8, 36 25 14", "9, 123 456"
  })
  void turnsAPictureUpright(int orientation, String rows) throws IOException {
    BufferedImage stored = new BufferedImage(3 * BLOCK, 2 * BLOCK, BufferedImage.TYPE_BYTE_GRAY);
    for (int y = 0; y < stored.getHeight(); y++) {
      for (int x = 0; x < stored.getWidth(); x++) {
        stored.getRaster().setSample(x, y, 0, 40 * (1 + y / BLOCK * 3 + x / BLOCK));
      }
    }
    byte[][] files = {
      withSegment(
          encode(stored, "jpeg"), 0xE1, "Exif\0\0", exif(orientation, ByteOrder.BIG_ENDIAN)),
      withLastChunk(encode(stored, "png"), "eXIf", exif(orientation, ByteOrder.LITTLE_ENDIAN)),
      tiff(stored.getRaster(), 1, orientation)
    };
    String[] expected = rows.split(" ");
    int width = expected[0].length() * BLOCK;
    int height = expected.length * BLOCK;
    for (byte[] file : files) {
      Tensor actual = read(ImageInput.of(width, height), file);
      for (int i = 0; i < width * height; i++) {
        int digit = expected[i / width / BLOCK].charAt(i % width / BLOCK) - '0';
        assertThat(actual.getDouble(i) * 255).isCloseTo(40 * digit, within(2.0));
      }
    }
  }

  @Test
  void ignoresDamagedExifAndPadding() throws IOException {
    byte[] plain = encode(noise(), "jpeg");
    byte[] exif = Arrays.copyOf(exif(6, ByteOrder.BIG_ENDIAN), 12);
    byte[] odd = insert(withSegment(plain, 0xE1, "Exif\0\0", exif), 24, new byte[] {0, 0, -1});
    assertThat(read(ImageInput.of(4, 4), odd)).isEqualTo(read(ImageInput.of(4, 4), plain));
  }

  /** The inks are 51, 102, 204 and 51, inverted in a JPEG, and in YCCK taken for RGB. */
  @ParameterizedTest
  @CsvSource({"0, 204, 153, 51", "2, 98, 188, 94"})
  void readsTheInksOfAJpeg(byte transform, int first, int second, int third) throws IOException {
    byte[] adobe = {0, 100, 0, 0, 0, 0, transform};
    byte[] file = withSegment(jpeg(flat(first, second, third, 204)), 0xEE, "Adobe", adobe);
    assertLevels(read(ONE_PIXEL, file), 163, 122, 41);
  }

  @Test
  void readsTheInksOfATiff() throws IOException {
    assertLevels(read(ONE_PIXEL, tiff(flat(51, 102, 204, 51), 5, 1)), 163, 122, 41);
  }

  @Test
  void takesTheColoursOfInksFromTheirProfile() throws IOException {
    byte[] profile = profileInWhichCyanIsGrey();
    byte[] file = withSegment(jpeg(flat(0, 255, 255, 255)), 0xEE, "Adobe", new byte[7]);
    assertLevels(read(ONE_PIXEL, file), 0, 255, 255);
    file =
        withSegment(
            file, 0xE2, "ICC_PROFILE\0\2\2", Arrays.copyOfRange(profile, 99, profile.length));
    file = withSegment(file, 0xE2, "ICC_PROFILE\0\1\2", Arrays.copyOf(profile, 99));
    // A lightness of 50 is 119 in sRGB.
    assertLevels(read(ONE_PIXEL, file), 119, 119, 119);
  }

  @ParameterizedTest
  @CsvSource({"jpeg, false", "jpeg, true", "png, false", "gif, false", "bmp, false", "tiff, false"})
  void refusesAFileThatIsCutOffAnywhere(String format, boolean progressive) throws IOException {
    byte[] whole = encode(new IIOImage(noise(), null, null), format, progressive);
    assertThat(read(ONE_PIXEL, whole).shape()).containsExactly(1, 3, 1, 1);
    for (int length = whole.length - 3; length >= 0; length -= 23) {
      byte[] cut = Arrays.copyOf(whole, length);
      assertThatThrownBy(() -> read(ONE_PIXEL, cut), "%d bytes", length)
          .isInstanceOf(IngotException.class)
          .hasMessageStartingWith(folder.toString());
    }
  }

  @Test
  void refusesATiffThatEndsInItsPalette() {
    byte[] file = tiff(flat(7), 3, 1);
    // The last tag becomes 768 levels, which start where the pixels end.
    ByteBuffer last = ByteBuffer.wrap(file, 118, 12).order(ByteOrder.LITTLE_ENDIAN);
    last.putShort((short) 320).putShort((short) 3).putInt(768).putInt(file.length);
    assertThatThrownBy(() -> read(ONE_PIXEL, Arrays.copyOf(file, file.length + 1000)))
        .hasMessageContaining("cut off");
  }

  @Test
  void readsATiffOfLumaAndChromaUnlessItIsCutOff() throws IOException {
    byte[] whole = tiff(flat(128, 128, 128), 6, 1);
    assertLevels(read(ONE_PIXEL, whole), 128, 128, 128);
    assertThatThrownBy(() -> read(ONE_PIXEL, Arrays.copyOf(whole, whole.length - 150)))
        .isInstanceOf(IngotException.class);
  }

  @Test
  void refusesHalfAJpegThatWasGivenAnEnd() throws IOException {
    byte[] whole = encode(noise(), "jpeg");
    byte[] cut = Arrays.copyOf(whole, whole.length - 200);
    System.arraycopy(whole, whole.length - 2, cut, cut.length - 2, 2);
    assertThatThrownBy(() -> read(ONE_PIXEL, cut)).hasMessageContaining("cut off");
  }

  @Test
  void keepsSixteenBits() throws IOException {
    ColorModel model =
        new ComponentColorModel(
            ColorSpace.getInstance(ColorSpace.CS_sRGB),
            false,
            false,
            Transparency.OPAQUE,
            DataBuffer.TYPE_USHORT);
    WritableRaster raster = model.createCompatibleWritableRaster(1, 1);
    raster.setPixel(0, 0, new int[] {100, 30_000, 65_535});
    byte[] file = encode(new BufferedImage(model, raster, false, null), "png");
    assertThat(read(ONE_PIXEL, file).toFloatArray())
        .containsExactly(new float[] {100 / 65_535f, 30_000 / 65_535f, 1}, within(1e-6f));
  }

  @Test
  void laysAPaletteOnWhite() throws IOException {
    byte[] levels = {51, 0};
    IndexColorModel palette =
        new IndexColorModel(1, 2, levels, new byte[2], new byte[2], new byte[] {102, 0});
    BufferedImage picture = new BufferedImage(1, 1, BufferedImage.TYPE_BYTE_BINARY, palette);
    assertLevels(read(ONE_PIXEL, encode(picture, "png")), 173, 153, 153);
  }

  @Test
  void readsBytesAndStreamsAsFiles() throws IOException {
    byte[] file =
        withSegment(encode(noise(), "jpeg"), 0xE1, "Exif\0\0", exif(6, ByteOrder.BIG_ENDIAN));
    ImageInput input = ImageInput.of(5, 4);
    InputStream stream =
        new ByteArrayInputStream(file) {
          @Override
          public void close() {
            throw new AssertionError("the stream is the caller's");
          }
        };
    assertThat(input.read(file)).isEqualTo(read(input, file)).isEqualTo(input.read(stream));
    assertThatThrownBy(() -> input.read(Arrays.copyOf(file, 30)))
        .hasMessage("<bytes>: cannot be read: the picture is cut off");
  }

  private Tensor read(ImageInput input, byte[] file) throws IOException {
    return input.read(Files.write(folder.resolve("picture"), file));
  }

  private static void assertLevels(Tensor pixel, int... levels) {
    for (int i = 0; i < levels.length; i++) {
      assertThat(pixel.getDouble(i) * 255).isCloseTo(levels[i], within(2.5));
    }
  }

  private static BufferedImage noise() {
    BufferedImage picture = new BufferedImage(32, 24, BufferedImage.TYPE_INT_RGB);
    picture.setRGB(0, 0, 32, 24, new Random(1).ints(32 * 24).toArray(), 0, 32);
    return picture;
  }

  private static Raster flat(int... samples) {
    WritableRaster raster =
        Raster.createInterleavedRaster(DataBuffer.TYPE_BYTE, BLOCK, BLOCK, samples.length, null);
    IntStream.range(0, BLOCK * BLOCK).forEach(i -> raster.setPixel(i % BLOCK, i / BLOCK, samples));
    return raster;
  }

  /** The writer stores a raster's channels as they are. */
  private static byte[] jpeg(Raster raster) throws IOException {
    return encode(new IIOImage(raster, null, null), "jpeg", false);
  }

  private static byte[] encode(BufferedImage picture, String format) throws IOException {
    return encode(new IIOImage(picture, null, null), format, false);
  }

  private static byte[] encode(IIOImage picture, String format, boolean progressive)
      throws IOException {
    ImageWriter writer = ImageIO.getImageWritersByFormatName(format).next();
    ImageWriteParam settings = writer.getDefaultWriteParam();
    if (progressive) {
      settings.setProgressiveMode(ImageWriteParam.MODE_DEFAULT);
    }
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (ImageOutputStream out = new MemoryCacheImageOutputStream(bytes)) {
      writer.setOutput(out);
      writer.write(null, picture, settings);
    } finally {
      writer.dispose();
    }
    return bytes.toByteArray();
  }

  private static byte[] exif(int orientation, ByteOrder order) {
    return directory(order, new int[] {256, 274}, new int[] {3, orientation});
  }

  private static byte[] tiff(Raster raster, int photometric, int orientation) {
    int width = raster.getWidth();
    int height = raster.getHeight();
    byte[] pixels = (byte[]) raster.getDataElements(0, 0, width, height, null);
    int start = 200;
    int[] tags = {256, 257, 258, 262, 273, 274, 277, 279, 284, 296};
    int[] values = {
      width, height, 8, photometric, start, orientation, raster.getNumBands(), pixels.length, 1, 1
    };
    byte[] header = directory(ByteOrder.LITTLE_ENDIAN, tags, values);
    return insert(Arrays.copyOf(header, start), start, pixels);
  }

  private static byte[] directory(ByteOrder order, int[] tags, int[] values) {
    ByteBuffer out = ByteBuffer.allocate(14 + 12 * tags.length).order(order);
    out.putShort((short) (order == ByteOrder.BIG_ENDIAN ? 0x4D4D : 0x4949)).putShort((short) 42);
    out.putInt(8).putShort((short) tags.length);
    for (int i = 0; i < tags.length; i++) {
      out.putShort((short) tags[i]).putShort((short) 3).putInt(1);
      out.putShort((short) values[i]).putShort((short) 0);
    }
    return out.array();
  }

  /** An ICC profile with one table, from the 16 corners of CMYK to L*a*b*. */
  private static byte[] profileInWhichCyanIsGrey() {
    int table = 48 + 4 * 256 + 16 * 3 + 3 * 256;
    ByteBuffer out = ByteBuffer.allocate(144 + table);
    out.putInt(out.capacity()).putInt(0).putInt(0x02100000).put(ascii("scnrCMYKLab "));
    out.position(36).put(ascii("acsp"));
    out.position(68).putInt(0xF6D6).putInt(0x10000).putInt(0xD32D);
    out.position(128).putInt(1).put(ascii("A2B0")).putInt(144).putInt(table);
    out.put(ascii("mft1")).putInt(0).put(new byte[] {4, 3, 2, 0});
    IntStream.range(0, 9).forEach(i -> out.putInt(i % 4 == 0 ? 0x10000 : 0));
    IntStream.range(0, 4 * 256).forEach(i -> out.put((byte) i));
    IntStream.range(0, 16)
        .forEach(i -> out.put(new byte[] {(byte) (i < 8 ? 255 : 128), -128, -128}));
    IntStream.range(0, 3 * 256).forEach(i -> out.put((byte) i));
    return out.array();
  }

  private static byte[] withSegment(byte[] jpeg, int marker, String name, byte[] body) {
    int length = 2 + name.length() + body.length;
    ByteBuffer segment = ByteBuffer.allocate(2 + length).putShort((short) (0xFF00 | marker));
    return insert(jpeg, 2, segment.putShort((short) length).put(ascii(name)).put(body).array());
  }

  private static byte[] withLastChunk(byte[] png, String type, byte[] body) {
    ByteBuffer chunk = ByteBuffer.allocate(12 + body.length);
    chunk.putInt(body.length).put(ascii(type)).put(body);
    CRC32 checksum = new CRC32();
    checksum.update(chunk.array(), 4, 4 + body.length);
    return insert(png, png.length - 12, chunk.putInt((int) checksum.getValue()).array());
  }

  private static byte[] insert(byte[] file, int at, byte[] more) {
    ByteBuffer out = ByteBuffer.allocate(file.length + more.length);
    return out.put(file, 0, at).put(more).put(file, at, file.length - at).array();
  }

  private static byte[] ascii(String text) {
    return text.getBytes(ISO_8859_1);
  }
}
