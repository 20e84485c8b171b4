package dev.ingot.executor.train;

/**
 * What some threads or processes have done in an epoch.
 *
 * @param sum that of the inspected value's mean in each batch, times the batch's size
 */
record Tally(long examples, long setAside, double sum) {
  static final Tally NONE = new Tally(0, 0, 0);

  static Tally parse(String text) {
    String[] numbers = text.split(" ", -1);
    return new Tally(
        Long.parseLong(numbers[0]), Long.parseLong(numbers[1]), Double.parseDouble(numbers[2]));
  }

  Tally plus(Tally other) {
    return new Tally(examples + other.examples, setAside + other.setAside, sum + other.sum);
  }

  @Override
  public String toString() {
    return examples + " " + setAside + " " + sum;
  }
}
