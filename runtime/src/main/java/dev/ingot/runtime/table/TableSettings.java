package dev.ingot.runtime.table;

import java.util.Collections;
import java.util.EnumMap;
import java.util.Map;
import java.util.OptionalLong;

/**
 * A value for each {@link Setting}. Settings are immutable, and {@code with} returns new ones.
 *
 * <pre>{@code
 * TableSettings.defaults().with(Setting.EMBEDX_THRESHOLD, 0).with(Setting.DUMP_SLOT, true)
 * }</pre>
 */
public final class TableSettings {
  private static final TableSettings DEFAULTS = new TableSettings(new EnumMap<>(Setting.class));

  private final EnumMap<Setting, String> changes;

  private TableSettings(EnumMap<Setting, String> changes) {
    this.changes = changes;
  }

  public static TableSettings defaults() {
    return DEFAULTS;
  }

  /** Sets a value from its text, or throws an {@code IngotException} that says what is expected. */
  public TableSettings with(Setting setting, String text) {
    EnumMap<Setting, String> changed = changes.clone();
    changed.put(setting, setting.canonical(text));
    changed.remove(setting, setting.fallback());
    return new TableSettings(changed);
  }

  public TableSettings with(Setting setting, double value) {
    return with(setting, Double.toString(value));
  }

  /** Sets a whole number. For a key, {@code value} is read as unsigned. */
  public TableSettings with(Setting setting, long value) {
    return with(setting, setting.isKey() ? Long.toUnsignedString(value) : Long.toString(value));
  }

  public TableSettings with(Setting setting, boolean value) {
    return with(setting, Boolean.toString(value));
  }

  /** Returns the text of each setting that differs from its default. */
  public Map<Setting, String> changes() {
    return Collections.unmodifiableMap(changes);
  }

  public String text(Setting setting) {
    return changes.getOrDefault(setting, setting.fallback());
  }

  /** Tells whether a setting has a value other than {@code none}. */
  public boolean has(Setting setting) {
    return !text(setting).equals(Setting.NONE);
  }

  public double number(Setting setting) {
    return Double.parseDouble(text(setting));
  }

  public boolean flag(Setting setting) {
    return Boolean.parseBoolean(text(setting));
  }

  public OptionalLong key(Setting setting) {
    return has(setting)
        ? OptionalLong.of(Long.parseUnsignedLong(text(setting)))
        : OptionalLong.empty();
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
