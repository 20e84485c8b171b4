package dev.ingot.executor.feed;

import dev.ingot.executor.conf.FeedSettings.Missing;
import dev.ingot.tensor.ElementType;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Turns the cells of one CSV file into values: numbers, missing ones, keys, text and classes. */
final class CsvCells {
  private static final Pattern BLANKS = Pattern.compile("\\s+");

  /** What pandas, R, databases and spreadsheets write for a value that is missing. */
  private static final Pattern MISSING = Pattern.compile("(?i)|-?nan|na|#?n/a|<na>|null|none");

  private final CsvNumbers numbers;
  private final Missing missing;
  private final @Nullable LabelInput label;
  private final Map<String, Integer> classes = new LinkedHashMap<>();

  CsvCells(CsvNumbers numbers, Missing missing, @Nullable LabelInput label) {
    this.numbers = numbers;
    this.missing = missing;
    this.label = label;
    if (label != null) {
      label.classes().forEach(name -> classes.put(name, classes.size()));
    }
  }

  /** Tells whether a cell had a byte that is not UTF-8. */
  static boolean isUndecoded(String cell) {
    return cell.indexOf('\uFFFD') >= 0;
  }

  /** Returns a cell that is used as text. With a misread letter it would be another category. */
  static String text(String cell) throws BadValueException {
    if (isUndecoded(cell)) {
      throw new BadValueException(
          BadValueException.quote(cell) + " is not UTF-8; save the file as CSV UTF-8");
    }
    return cell;
  }

  boolean isLabel(Field field) {
    return label != null && label.input().equals(field.name());
  }

  /** Tells whether an empty cell is a missing value of an input, and so makes no bad line. */
  boolean mayBeEmpty(Field field) {
    return missing == Missing.NAN
        && !isLabel(field)
        && (field.type().isFloat() || field.type() == ElementType.STRING);
  }

  /** Tells whether an input's cells are text, even where they look like numbers. */
  boolean isText(Field field) {
    return field.type() == ElementType.STRING
        || (label != null && isLabel(field) && (label.surveyed() || !classes.isEmpty()));
  }

  /** Adds a cell's values to a column. It returns the cell's number, or NaN if it is none. */
  double add(String cell, Column column) throws BadValueException {
    Field field = column.field();
    if (field.ragged()) {
      for (String key : BLANKS.split(CsvNumbers.strip(cell), -1)) {
        column.addInteger(numbers.toInteger(key, field));
      }
    } else if (field.type() == ElementType.STRING) {
      column.addString(text(cell));
    } else if (isText(field)) {
      addClass(text(CsvNumbers.strip(cell)), column);
    } else {
      return addNumber(cell, column);
    }
    return Double.NaN;
  }

  private void addClass(String name, Column column) throws BadValueException {
    if (name.isEmpty()) {
      throw new BadValueException("the cell is empty, but an example needs its label");
    }
    Integer number = classes.isEmpty() ? Integer.valueOf(0) : classes.get(name);
    if (number == null) {
      throw new BadValueException(
          BadValueException.quote(name)
              + " is none of the classes "
              + BadValueException.quote(classes.keySet()));
    }
    if (column.field().type().isFloat()) {
      column.addDouble(number);
    } else if (column.field().holds(number)) {
      column.addInteger(number);
    } else {
      throw new BadValueException("class " + number + " does not fit the input " + column.field());
    }
  }

  private double addNumber(String cell, Column column) throws BadValueException {
    Field field = column.field();
    if (!field.type().isFloat()) {
      long value = numbers.toInteger(cell, field);
      column.addInteger(value);
      return (double) value;
    }
    double value;
    if (isMissing(cell)) {
      checkMayBeMissing(cell, field);
      value = Double.NaN;
    } else {
      value = field.type() == ElementType.F64 ? numbers.toDouble(cell) : numbers.toFloat(cell);
    }
    column.addDouble(value);
    return value;
  }

  /** Nearly every number ends in a digit, which spares it the pattern. */
  static boolean isMissing(String cell) {
    return (cell.isEmpty() || !Character.isDigit(cell.charAt(cell.length() - 1)))
        && MISSING.matcher(CsvNumbers.strip(cell)).matches();
  }

  private void checkMayBeMissing(String cell, Field field) throws BadValueException {
    if (mayBeEmpty(field)) {
      return;
    }
    String fact =
        CsvNumbers.strip(cell).isEmpty()
            ? "the cell is empty"
            : "expected a number, but found " + BadValueException.quote(cell);
    throw new BadValueException(
        isLabel(field)
            ? fact + ", but an example needs its label"
            : fact + "; to read it as NaN, set csv_desc { missing: NAN } in the feed file");
  }
}
