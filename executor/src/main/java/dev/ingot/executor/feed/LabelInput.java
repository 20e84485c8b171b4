package dev.ingot.executor.feed;

import java.io.Serializable;
import java.util.List;

/**
 * The input that a loss compares predictions with. Its value is never missing.
 *
 * @param classes the texts that stand for 0, 1 and so on, or none if the data has numbers
 * @param surveyed whether any text will do, and is handed over as the example's kept cell
 */
public record LabelInput(String input, List<String> classes, boolean surveyed)
    implements Serializable {
  public LabelInput {
    classes = List.copyOf(classes);
  }

  /** Returns a label that is read as one of these classes, or as a number if there are none. */
  public static LabelInput of(String input, List<String> classes) {
    return new LabelInput(input, classes, /* surveyed= */ false);
  }

  /** Returns a label whose classes are yet to be found. */
  public static LabelInput survey(String input) {
    return new LabelInput(input, List.of(), /* surveyed= */ true);
  }

  /** Tells whether a label is one of the words for a missing value, such as {@code NA}. */
  public static boolean mayMeanMissing(String label) {
    return CsvCells.isMissing(label);
  }

  /** Quotes the first few classes, for a message. */
  public static String listed(List<String> classes) {
    return BadValueException.quote(classes);
  }
}
