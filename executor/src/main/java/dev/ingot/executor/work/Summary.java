package dev.ingot.executor.work;

import java.time.Duration;
import java.util.Locale;
import java.util.Optional;

/**
 * The result of a pass over the data.
 *
 * @param pass its name, such as {@code scoring} or {@code epoch 2}
 * @param examples how many there are in all files, without those that were set aside
 * @param setAside how many lines were bad
 * @param resumed how many of the files an earlier run had finished
 * @param inspected the mean of the value that {@code inspect_var_name} names
 */
public record Summary(
    String pass,
    long examples,
    long setAside,
    int files,
    int resumed,
    Optional<Mean> inspected,
    Duration elapsed) {
  /** The mean of a value, over all examples and elements. */
  public record Mean(String name, double value) {}

  /** Prints as {@code scoring: 6513 examples in 2 files, mean loss 0.273118}. */
  @Override
  public String toString() {
    return pass
        + ": "
        + count(examples, "example")
        + " in "
        + count(files, "file")
        + (resumed > 0 ? " (" + resumed + " finished earlier)" : "")
        + (setAside > 0 ? ", " + count(setAside, "line") + " set aside" : "")
        + inspected
            .map(mean -> String.format(Locale.ROOT, ", mean %s %.6g", mean.name(), mean.value()))
            .orElse("");
  }

  private static String count(long number, String noun) {
    return number + " " + noun + (number == 1 ? "" : "s");
  }
}
