package dev.ingot.samples.ocr;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import java.awt.Rectangle;
import java.awt.Shape;
import java.awt.geom.AffineTransform;
import java.awt.image.BufferedImage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class OcrTest {
  private static final int SIDE = 200;

  private final Tensor map = Tensor.zeros(ElementType.F32, 1, 1, SIDE, SIDE);

  @Test
  void growsEachSurePatchIntoABoxAtThePicturesScale() {
    paint(new Rectangle(20, 10, 41, 11), 0.9);
    paint(new Rectangle(20, 50, 41, 11), 0.5);
    paint(new Rectangle(20, 90, 41, 2), 0.9);
    // The core is 80 by 20 in the picture, and grows by 2 * 1600 / 200 on each side.
    assertThat(new TextMap(map).boxes(2 * SIDE, 2 * SIDE))
        .containsExactly(new BoundingBox(81, 31, 112, 52, 0));
  }

  @Test
  void keepsApartPatchesAtOppositeEdges() {
    paint(new Rectangle(0, 10, 30, 10), 1);
    paint(new Rectangle(SIDE - 30, 10, 30, 10), 1);
    assertThat(new TextMap(map).boxes(SIDE, SIDE)).hasSize(2);
  }

  @ParameterizedTest
  @ValueSource(ints = {-30, 7, 60, 90})
  void followsASlantedLine(int degrees) {
    paint(
        AffineTransform.getRotateInstance(Math.toRadians(degrees), 100, 100)
            .createTransformedShape(new Rectangle(20, 94, 160, 12)),
        1);
    BoundingBox box = new TextMap(map).boxes(SIDE, SIDE).get(0);
    assertThat(Math.toDegrees(box.angle())).isCloseTo(degrees, within(0.6));
    assertThat(box.width() - box.height()).isCloseTo(148, within(2.0));
  }

  @Test
  void cutsALineOutUpright() {
    BufferedImage picture = new BufferedImage(20, 20, BufferedImage.TYPE_INT_RGB);
    picture.setRGB(11, 6, 0xFF0000);
    BoundingBox downward = new BoundingBox(10, 10, 8, 4, Math.PI / 2);
    assertThat(downward.cutFrom(picture).getRGB(0, 0)).isEqualTo(0xFFFF0000);
    assertThat(downward.upsideDown().cutFrom(picture).getRGB(7, 3)).isEqualTo(0xFFFF0000);
  }

  @Test
  void decodesRunsAndBlanks(@TempDir Path folder) throws IOException {
    Alphabet alphabet = new Alphabet(Files.writeString(folder.resolve("keys.txt"), "\uFEFFa\r\n猫"));
    int[] steps = {0, 1, 1, 0, 1, 3, 2, 2};
    Tensor probabilities = Tensor.zeros(ElementType.F32, 1, steps.length, 4);
    for (int step = 0; step < steps.length; step++) {
      probabilities.setDouble(4 * step + steps[step], step == 1 ? 0.5 : 1);
    }
    assertThat(alphabet.decode(probabilities))
        .isEqualTo(new Alphabet.RecognisedText("aa 猫", 0.875));
    assertThatThrownBy(() -> alphabet.decode(probabilities.reshape(1, 4, 8)))
        .hasMessageEndingWith("keys.txt: has 2 characters, but the recogniser knows 6");
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 20, 90, 180})
  void ordersPhrasesHoweverThePageIsTurned(int degrees) {
    double angle = Math.toRadians(degrees);
    List<Phrase> phrases =
        List.of(
            phrase("three", 50, 40, angle),
            phrase("two", 300, 8, angle),
            phrase("one", 50, 12, angle));
    assertThat(Phrase.lines(phrases)).containsExactly("one two", "three");
  }

  private static Phrase phrase(String text, double x, double y, double angle) {
    double[] at = {x, y};
    AffineTransform.getRotateInstance(angle).transform(at, 0, at, 0, 1);
    return new Phrase(new BoundingBox(at[0], at[1], 80, 20, angle), text);
  }

  private void paint(Shape shape, double likelihood) {
    for (int pixel = 0; pixel < SIDE * SIDE; pixel++) {
      if (shape.contains(pixel % SIDE + 0.5, pixel / SIDE + 0.5)) {
        map.setDouble(pixel, likelihood);
      }
    }
  }
}
