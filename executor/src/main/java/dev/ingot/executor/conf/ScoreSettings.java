package dev.ingot.executor.conf;

import java.nio.file.Path;
import java.util.List;

/**
 * The settings of a scoring job.
 *
 * @param outputs the values to write, or none for the graph's outputs
 * @param folder where the results go
 * @param kept the columns or slots of the data that start each result
 * @param batched whether the first axis of each input and output counts the examples
 */
public record ScoreSettings(
    List<Setting<String>> outputs,
    Setting<Path> folder,
    ResultFormat format,
    List<Setting<String>> kept,
    boolean batched)
    implements Purpose {
  /** The layout of a file of results. */
  public enum ResultFormat {
    /** Tabs, and no header. */
    TSV,
    /** Commas and a header. */
    CSV
  }

  public ScoreSettings {
    outputs = List.copyOf(outputs);
    kept = List.copyOf(kept);
  }

  static ScoreSettings read(ConfigBlock score) {
    return new ScoreSettings(
        score.all("outputs", String.class),
        score.path("path"),
        score.get("format", ResultFormat.class).value(),
        score.distinct("keep"),
        score.get("batched", Boolean.class).value());
  }
}
