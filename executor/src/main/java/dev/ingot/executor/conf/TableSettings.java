package dev.ingot.executor.conf;

import java.util.Optional;

/**
 * The settings of one of the graph's sparse tables.
 *
 * @param click the input that counts clicks, if the job names one
 * @param embedxThreshold the score from which a row has more than its first weight
 */
public record TableSettings(
    Setting<String> name, Optional<Setting<String>> click, double embedxThreshold) {
  static TableSettings read(Block table) {
    return new TableSettings(
        table.text("name"),
        table.optionalText("click"),
        table.number("embedx_threshold", value -> value >= 0, "at least 0"));
  }
}
