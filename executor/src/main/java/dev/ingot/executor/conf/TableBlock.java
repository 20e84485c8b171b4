package dev.ingot.executor.conf;

import dev.ingot.runtime.table.TableSetting;
import dev.ingot.runtime.table.TableSettings;
import java.util.List;
import java.util.Optional;

/**
 * What a job says of one of its tables.
 *
 * @param click the input that counts clicks, if the job names one
 * @param hasSeed whether the table states a seed of its own, which may be the default
 */
public record TableBlock(
    Setting<String> name,
    Optional<Setting<String>> click,
    TableSettings settings,
    boolean hasSeed) {
  static TableBlock read(ConfigBlock table, List<String> notices) {
    notices.addAll(table.unused("on a sparse table; it belongs in train", "scale_datanorm"));
    TableSettings settings = TableSettings.defaults();
    for (var field : TableSetting.values()) {
      if (field.isForSparse() && table.has(field.toString())) {
        TableSettings before = settings;
        settings =
            table.get(field.toString(), Object.class).to(value -> before.with(field, text(value)));
      }
    }
    return new TableBlock(
        table.text("name"), table.optionalText("click"), settings, table.has("seed"));
  }

  private static String text(Object value) {
    return value instanceof Long key ? Long.toUnsignedString(key) : value.toString();
  }
}
