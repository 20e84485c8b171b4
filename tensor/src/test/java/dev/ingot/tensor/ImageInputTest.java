package dev.ingot.tensor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import java.awt.image.BufferedImage;
import java.io.IOException;
import java.nio.file.Path;
import javax.imageio.ImageIO;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ImageInputTest {
  @TempDir Path folder;

  @Test
  void normalisesEachChannelInTheOrderAskedFor() {
    BufferedImage picture = line(0xFFFF3300, 0x00000000);
    ImageInput input = ImageInput.of(2, 1);
    assertValues(input.convert(picture), 1, 1, 0.2f, 1, 0, 1);
    Tensor turned =
        input
            .withBgrOrder()
            .withChannelsLast()
            .withMean(0.5f, 0, 0)
            .withDeviation(0.5f, 1, 2)
            .convert(picture);
    assertThat(turned.shape()).containsExactly(1, 1, 2, 3);
    assertValues(turned, -1, 0.2f, 0.5f, 1, 1, 0.5f);
  }

  @Test
  void interpolatesWhenItEnlargesAndAveragesWhenItShrinks() {
    assertValues(red(ImageInput.of(4, 1), line(0xFF000000, 0xFFFF0000)), 0, 0.25f, 0.75f, 1);
    // The triangle over the first half has the heights 3, 3 and 1 inside the picture.
    assertValues(
        red(ImageInput.of(2, 1), line(0xFFFF0000, 0xFF000000, 0xFFFF0000, 0xFF000000)),
        4 / 7f,
        3 / 7f);
  }

  @Test
  void cropsTheMiddleOrPadsTheEnd() {
    BufferedImage wide = line(0xFF000000, 0xFFFF0000, 0xFF000000);
    assertValues(red(ImageInput.of(1, 1).withFit(ImageInput.Fit.CROP), wide), 1);
    assertValues(
        red(ImageInput.of(3, 2).withFit(ImageInput.Fit.PAD).withMean(0.5f, 0, 0), wide),
        -0.5f,
        0.5f,
        -0.5f,
        0,
        0,
        0);
  }

  @Test
  void keepsTheLevelsOfAGreyFile() throws IOException {
    BufferedImage grey = new BufferedImage(1, 1, BufferedImage.TYPE_BYTE_GRAY);
    grey.getRaster().setSample(0, 0, 0, 51);
    Path file = folder.resolve("grey.png");
    ImageIO.write(grey, "png", file.toFile());
    assertValues(ImageInput.of(1, 1).read(file), 0.2f, 0.2f, 0.2f);
  }

  @Test
  void stacksABatch() {
    Tensor batch = ImageInput.of(1, 1).convert(line(0xFFFF0000), line(0xFF0000FF));
    assertThat(batch.shape()).containsExactly(2, 3, 1, 1);
    assertValues(batch, 1, 0, 0, 0, 0, 1);
  }

  @Test
  void namesAFileThatIsNoPicture() {
    Path file = folder.resolve("notes.png");
    AtomicFile.write(file, "no picture");
    assertThatThrownBy(() -> ImageInput.of(1, 1).read(file))
        .hasMessageStartingWith(file + ": this is no picture");
  }

  private static BufferedImage line(int... pixels) {
    BufferedImage picture = new BufferedImage(pixels.length, 1, BufferedImage.TYPE_INT_ARGB);
    picture.setRGB(0, 0, pixels.length, 1, pixels, 0, pixels.length);
    return picture;
  }

  private static Tensor red(ImageInput input, BufferedImage picture) {
    Tensor all = input.convert(picture);
    return all.range(0, all.elementCount() / 3);
  }

  private static void assertValues(Tensor actual, float... expected) {
    assertThat(actual.toFloatArray()).containsExactly(expected, within(1e-6f));
  }
}
