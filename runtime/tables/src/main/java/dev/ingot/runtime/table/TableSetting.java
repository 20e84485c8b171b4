package dev.ingot.runtime.table;

import dev.ingot.tensor.IngotException;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.Locale;

/** A setting of a table. It prints as its name in a job file and on the command line. */
public enum TableSetting {
  /** The rate of a sparse row's AdaGrad. */
  LEARNING_RATE(ValueRange.AMOUNT, "0.05"),
  /** The G₀ of that rule. */
  INITIAL_G2SUM(ValueRange.POSITIVE, "3"),
  /** New weights are uniform between this and its negative. */
  INITIAL_RANGE(ValueRange.AMOUNT, "0.0001"),
  /** With a row's key, this decides its first weights. */
  SEED(ValueRange.KEY, "0"),
  /** Whether a gradient is multiplied by the size of its batch. */
  SCALE_BY_BATCH_SIZE(ValueRange.FLAG, "true"),
  /** A key that reads zeros and is never pushed. */
  PADDING_ID(ValueRange.OPTIONAL_KEY, "none"),
  /** What a show without a click adds to a score. */
  NONCLK_COEFF(ValueRange.AMOUNT, "0.1"),
  /** What a click adds to a score. */
  CLICK_COEFF(ValueRange.AMOUNT, "1"),
  /** The score from which a row has the weights past its first. */
  EMBEDX_THRESHOLD(ValueRange.AMOUNT, "10"),
  /** The least score of a row in a delta. */
  BASE_THRESHOLD(ValueRange.AMOUNT, "1.5"),
  /** The least {@code delta_score} of a row in a delta. */
  DELTA_THRESHOLD(ValueRange.AMOUNT, "0.25"),
  /** The most days that a row in a delta has been unseen. */
  DELTA_KEEP_DAYS(ValueRange.DAYS, "16"),
  /** What a shrink multiplies {@code show} and {@code click} by, or a dense table's values. */
  SHOW_CLICK_DECAY_RATE(ValueRange.SHARE, "0.98"),
  /** A shrink drops a row whose score is below this. */
  DELETE_THRESHOLD(ValueRange.AMOUNT, "0.8"),
  /** A shrink drops a row that has been unseen for more days than this. */
  DELETE_AFTER_UNSEEN_DAYS(ValueRange.DAYS, "30"),
  /** The share of the rows that a cache holds. */
  CACHE_RATE(ValueRange.SHARE, "0.00055"),
  /** Whether a row stores the slot of its last push. */
  DUMP_SLOT(ValueRange.FLAG, "false"),
  /** Turns on the scaling of a dense table's normalisation statistics, and is its epsilon. */
  SCALE_DATANORM(ValueRange.OPTIONAL_AMOUNT, "none");

  static final String NONE = "none";

  private enum ValueRange {
    AMOUNT("a number that is not negative"),
    OPTIONAL_AMOUNT("a number that is not negative, or none"),
    POSITIVE("a positive number"),
    SHARE("a number from 0 to 1"),
    DAYS("a whole number from 0 to 30000"),
    KEY("an unsigned 64-bit integer"),
    OPTIONAL_KEY("an unsigned 64-bit integer, or none"),
    FLAG("true or false");

    private final String expected;

    ValueRange(String expected) {
      this.expected = expected;
    }
  }

  private final ValueRange range;
  private final String fallback;

  TableSetting(ValueRange range, String fallback) {
    this.range = range;
    this.fallback = fallback;
  }

  /** Finds the setting that prints as {@code name}. */
  public static TableSetting named(String name) {
    return Arrays.stream(values())
        .filter(setting -> setting.toString().equals(name))
        .findFirst()
        .orElseThrow(
            () ->
                new IngotException(
                    "a table has no setting %s; it has %s"
                        .formatted(name, Arrays.toString(values()))));
  }

  /** Tells whether this has an effect on a sparse table. */
  public boolean isForSparse() {
    return this != SCALE_DATANORM;
  }

  /** Tells whether this has an effect on a dense table, whose optimiser has its own numbers. */
  public boolean isForDense() {
    return this == SCALE_DATANORM || this == SHOW_CLICK_DECAY_RATE;
  }

  String fallback() {
    return fallback;
  }

  boolean isKey() {
    return range == ValueRange.KEY || range == ValueRange.OPTIONAL_KEY;
  }

  /** Returns the canonical text of a value, or throws if it is none that this setting takes. */
  String canonical(String text) {
    try {
      if (range == ValueRange.FLAG ? text.matches("true|false") : isNone(text)) {
        return text;
      }
      if (isKey()) {
        return Long.toUnsignedString(Long.parseUnsignedLong(text));
      }
      BigDecimal number = BigDecimal.valueOf(new BigDecimal(text).doubleValue());
      if (takes(number.floatValue())) {
        return number.stripTrailingZeros().toPlainString();
      }
    } catch (NumberFormatException e) {
      // It is refused below.
    }
    throw new IngotException("%s must be %s, but is %s".formatted(this, range.expected, text));
  }

  private boolean isNone(String text) {
    return text.equals(NONE) && fallback.equals(NONE);
  }

  private boolean takes(float number) {
    return switch (range) {
      case AMOUNT, OPTIONAL_AMOUNT -> number >= 0 && Float.isFinite(number);
      case POSITIVE -> number > 0 && Float.isFinite(number);
      case SHARE -> number >= 0 && number <= 1;
      case DAYS -> number >= 0 && number <= 30_000 && number % 1 == 0;
      case KEY, OPTIONAL_KEY, FLAG -> false;
    };
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
