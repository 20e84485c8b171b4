package dev.ingot.executor.score;

import java.io.Serializable;

/**
 * What scoring found in some lines.
 *
 * @param sum the inspected value's mean, times the number of examples
 */
public record Tally(long examples, long setAside, double sum) implements Serializable {
  static final Tally NONE = new Tally(0, 0, 0);

  Tally plus(Tally other) {
    return new Tally(examples + other.examples, setAside + other.setAside, sum + other.sum);
  }
}
