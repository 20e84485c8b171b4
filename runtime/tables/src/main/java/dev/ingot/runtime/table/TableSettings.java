package dev.ingot.runtime.table;

import java.util.Collections;
import java.util.EnumMap;
import java.util.Map;

/**
 * A value for each {@link TableSetting}. Settings are immutable, and {@code with} returns new ones.
 *
 * <pre>{@code
 * TableSettings.defaults().with(TableSetting.EMBEDX_THRESHOLD, 0).with(TableSetting.DUMP_SLOT, true)
 * }</pre>
 */
public final class TableSettings {
  private static final TableSettings DEFAULTS =
      new TableSettings(new EnumMap<>(TableSetting.class));

  private final EnumMap<TableSetting, String> changes;

  private TableSettings(EnumMap<TableSetting, String> changes) {
    this.changes = changes;
  }

  /** Returns the default of every setting. */
  public static TableSettings defaults() {
    return DEFAULTS;
  }

  /** Sets a value from its text, or throws an {@code IngotException} that says what is expected. */
  public TableSettings with(TableSetting setting, String text) {
    EnumMap<TableSetting, String> changed = changes.clone();
    changed.put(setting, setting.canonical(text));
    changed.remove(setting, setting.fallback());
    return new TableSettings(changed);
  }

  /** Sets a number. */
  public TableSettings with(TableSetting setting, double value) {
    return with(setting, Double.toString(value));
  }

  /** Sets a whole number. For a key, {@code value} is read as unsigned. */
  public TableSettings with(TableSetting setting, long value) {
    return with(setting, setting.isKey() ? Long.toUnsignedString(value) : Long.toString(value));
  }

  /** Turns a setting on or off. */
  public TableSettings with(TableSetting setting, boolean value) {
    return with(setting, Boolean.toString(value));
  }

  /** Returns the text of each setting that differs from its default. */
  public Map<TableSetting, String> changes() {
    return Collections.unmodifiableMap(changes);
  }

  /** Returns a value as the command prints it, which is {@code none} if there is none. */
  public String text(TableSetting setting) {
    return changes.getOrDefault(setting, setting.fallback());
  }

  /** Tells whether a setting has a value other than {@code none}. */
  boolean has(TableSetting setting) {
    return !text(setting).equals(TableSetting.NONE);
  }

  double number(TableSetting setting) {
    return Double.parseDouble(text(setting));
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof TableSettings that && changes.equals(that.changes);
  }

  @Override
  public int hashCode() {
    return changes.hashCode();
  }

  @Override
  public String toString() {
    return changes.isEmpty() ? "the default settings" : changes.toString();
  }
}
