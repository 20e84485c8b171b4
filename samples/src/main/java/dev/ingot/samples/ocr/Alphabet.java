package dev.ingot.samples.ocr;

import dev.ingot.samples.file.UserFiles;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** The classes of the recogniser: a blank, a character for each line of a file, and a space. */
final class Alphabet {
  /** A text, and the mean probability of its characters. */
  record RecognisedText(String text, double confidence) {}

  private static final int BLANK = 0;

  private final Path file;
  private final List<String> classes;

  Alphabet(Path file) {
    this.file = file;
    this.classes =
        Stream.of(Stream.of(""), UserFiles.text(file).lines(), Stream.of(" "))
            .flatMap(part -> part)
            .toList();
    for (int line = 1; line < classes.size(); line++) {
      if (classes.get(line).contains("\uFFFD")) {
        throw new IngotException(file + ":" + line + ": this is not UTF-8; save the file as UTF-8");
      }
    }
  }

  /** Decodes CTC's {@code f32[1, steps, classes]}: a run of one class is one character. */
  RecognisedText decode(Tensor probabilities) {
    int count = classes.size();
    if (probabilities.size(2) != count) {
      throw new IngotException(
          "%s: has %d characters, but the recogniser knows %d"
              .formatted(file, count - 2, probabilities.size(2) - 2));
    }
    float[] all = probabilities.toFloatArray();
    StringBuilder text = new StringBuilder();
    double sum = 0;
    int characters = 0;
    int previous = BLANK;
    for (int step = 0; step < all.length; step += count) {
      int best = BLANK;
      for (int other = 1; other < count; other++) {
        best = all[step + other] > all[step + best] ? other : best;
      }
      if (best != BLANK && best != previous) {
        text.append(classes.get(best));
        sum += all[step + best];
        characters++;
      }
      previous = best;
    }
    return new RecognisedText(text.toString().strip(), sum / Math.max(characters, 1));
  }
}
