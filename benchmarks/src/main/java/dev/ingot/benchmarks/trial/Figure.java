package dev.ingot.benchmarks.trial;

/** What a trial can measure. Less is better for each. */
public enum Figure {
  MEDIAN("median call", "ms", "medianMs"),
  P90("90th percentile", "ms", "p90Ms"),
  PER_CALL("time for each call", "ms", "perCallMs"),
  STREAM("all calls", "ms", "callsMs"),
  STREAM_AGAIN("the same calls again", "ms", "callsAgainMs"),
  STREAM_AND_LOAD("loading and all calls", "ms", "loadAndCallsMs"),
  FIRST_RESULT("first result", "ms", "firstResultMs"),
  PEAK_MEMORY("peak memory", "MiB", "peakMiB");

  private final String title;
  private final String unit;
  private final String key;

  Figure(String title, String unit, String key) {
    this.title = title;
    this.unit = unit;
    this.key = key;
  }

  public String unit() {
    return unit;
  }

  /** Returns the figure's name in JSON. */
  public String key() {
    return key;
  }

  @Override
  public String toString() {
    return title;
  }
}
