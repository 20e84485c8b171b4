package dev.ingot.executor.work;

import java.io.Serializable;

/**
 * What a pass has found in some lines.
 *
 * @param sum that of the inspected value's mean in each batch, times the batch's size
 */
public record Tally(long examples, long setAside, double sum) implements Serializable {
  public static final Tally NONE = new Tally(0, 0, 0);

  /** Reads what {@link #toString} gives. */
  public static Tally parse(String text) {
    String[] numbers = text.split(" ", -1);
    return new Tally(
        Long.parseLong(numbers[0]), Long.parseLong(numbers[1]), Double.parseDouble(numbers[2]));
  }

  public Tally plus(Tally other) {
    return new Tally(examples + other.examples, setAside + other.setAside, sum + other.sum);
  }

  @Override
  public String toString() {
    return examples + " " + setAside + " " + sum;
  }
}
