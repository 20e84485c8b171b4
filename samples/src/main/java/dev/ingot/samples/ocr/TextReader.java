package dev.ingot.samples.ocr;

import dev.ingot.runtime.Model;
import dev.ingot.tensor.ImageInput;
import dev.ingot.tensor.Tensor;
import java.awt.image.BufferedImage;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * Finds lines of text with one model, turns them upright with another and reads them with a third.
 */
record TextReader(Model detector, Model classifier, Model recogniser, Alphabet alphabet) {
  /** The detector sees a larger picture shrunk to this side, and needs sides in multiples of 32. */
  private static final int MAX_SIDE = 960;

  private static final int UNIT = 32;
  private static final int LINE_HEIGHT = 48;
  private static final int CLASSIFIER_WIDTH = 192;
  private static final int MIN_LINE_WIDTH = 320;
  private static final double MIN_CONFIDENCE = 0.5;

  /** Returns the lines of a picture's text, in the order in which they are read. */
  List<String> read(BufferedImage picture) {
    List<Phrase> phrases = new ArrayList<>();
    for (BoundingBox found : detect(picture)) {
      BoundingBox box = isUpsideDown(found.cutFrom(picture)) ? found.upsideDown() : found;
      Alphabet.RecognisedText reading = recognise(box.cutFrom(picture));
      if (reading.confidence() >= MIN_CONFIDENCE && !reading.text().isEmpty()) {
        phrases.add(new Phrase(box, reading.text()));
      }
    }
    return Phrase.lines(phrases);
  }

  private List<BoundingBox> detect(BufferedImage picture) {
    double scale =
        Math.min(1, (double) MAX_SIDE / Math.max(picture.getWidth(), picture.getHeight()));
    ImageInput input =
        ImageInput.of(roundUp(picture.getWidth() * scale), roundUp(picture.getHeight() * scale))
            .withBgrOrder()
            .withMean(0.485f, 0.456f, 0.406f)
            .withDeviation(0.229f, 0.224f, 0.225f);
    return new TextMap(run(detector, input.convert(picture)))
        .boxes(picture.getWidth(), picture.getHeight());
  }

  /** The classifier sees a few letters at a time, so the pieces of a longer line vote. */
  private boolean isUpsideDown(BufferedImage line) {
    int width = Math.min(line.getWidth(), line.getHeight() * CLASSIFIER_WIDTH / LINE_HEIGHT);
    BufferedImage[] pieces =
        IntStream.range(0, line.getWidth() / width)
            .mapToObj(i -> line.getSubimage(i * width, 0, width, line.getHeight()))
            .toArray(BufferedImage[]::new);
    Tensor classes = run(classifier, lineInput(CLASSIFIER_WIDTH).convert(pieces));
    return IntStream.range(0, pieces.length)
            .mapToDouble(i -> classes.getDouble(2 * i + 1) - classes.getDouble(2 * i))
            .sum()
        > 0;
  }

  private Alphabet.RecognisedText recognise(BufferedImage line) {
    int width = roundUp((double) LINE_HEIGHT * line.getWidth() / line.getHeight());
    return alphabet.decode(
        run(recogniser, lineInput(Math.max(width, MIN_LINE_WIDTH)).convert(line)));
  }

  private static ImageInput lineInput(int width) {
    return ImageInput.of(width, LINE_HEIGHT)
        .withFit(ImageInput.Fit.PAD)
        .withBgrOrder()
        .withMean(0.5f, 0.5f, 0.5f)
        .withDeviation(0.5f, 0.5f, 0.5f);
  }

  private static int roundUp(double size) {
    return (int) Math.ceil(size / UNIT) * UNIT;
  }

  private static Tensor run(Model model, Tensor input) {
    return model.run(Map.of(model.inputs().get(0).name(), input)).values().iterator().next();
  }
}
