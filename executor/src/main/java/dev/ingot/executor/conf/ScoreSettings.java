package dev.ingot.executor.conf;

import java.nio.file.Path;
import java.util.List;

/**
 * The settings of a scoring job.
 *
 * @param outputs the values to write, or none for the graph's outputs
 * @param folder where the results go
 */
public record ScoreSettings(List<Setting<String>> outputs, Setting<Path> folder)
    implements Purpose {
  public ScoreSettings {
    outputs = List.copyOf(outputs);
  }

  static ScoreSettings read(ConfigBlock score) {
    return new ScoreSettings(score.all("outputs", String.class), score.path("path"));
  }
}
