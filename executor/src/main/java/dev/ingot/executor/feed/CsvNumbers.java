package dev.ingot.executor.feed;

import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.IngotException;
import java.math.BigInteger;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The numbers of one CSV file, which may have a decimal comma and marks between thousands. A file
 * has one decimal mark, so a number like {@code 1,234} is read as the others of its file show.
 */
final class CsvNumbers {
  /** What shows a file's decimal mark, and where. */
  record Evidence(char mark, String source) {}

  private static final String GROUPED = "[1-9]\\d{0,2}+(?:(%s)\\d{3}(?:\\1\\d{3})*+)";
  private static final String NUMBER =
      "[-+]?(?:" + GROUPED + "|\\d*+)(?:%s\\d*+)?(?:[eE][-+]?\\d++)?";
  private static final String SPACES = " '\u00A0\u2009\u202F\u2019";
  private static final Pattern WITH_POINT =
      Pattern.compile(NUMBER.formatted("[," + SPACES + "]", "\\."));
  private static final Pattern WITH_COMMA =
      Pattern.compile(NUMBER.formatted("[." + SPACES + "]", ","));
  private static final Pattern INTEGER = Pattern.compile("([-+]?\\d{1,30})(?:\\.0*)?");
  private static final char MINUS = '\u2212';

  private static final int SIMPLE_CHARACTERS = 32;

  private final NumberScanner scanner = new NumberScanner();
  private final byte[] simple = new byte[SIMPLE_CHARACTERS + Lines.SLACK];
  private final Supplier<Optional<Evidence>> search;
  private final boolean pointByDefault;
  private Optional<Evidence> evidence;
  private boolean searched;

  /**
   * Starts on a file.
   *
   * @param search finds the first number of the file that shows its mark
   * @param pointByDefault whether {@code 1.234} is a fraction in a file that has no such number
   */
  CsvNumbers(
      Optional<Character> declared, Supplier<Optional<Evidence>> search, boolean pointByDefault) {
    this.evidence = declared.map(mark -> new Evidence(mark, "decimal_mark"));
    this.searched = declared.isPresent();
    this.search = search;
    this.pointByDefault = pointByDefault;
  }

  /** Returns the decimal mark, if a cell is a number with one and not with the other. */
  static Optional<Character> markShownBy(String cell) {
    if (!hasMark(cell)) {
      return Optional.empty();
    }
    String text = signed(strip(cell));
    boolean point = WITH_POINT.matcher(text).matches();
    return point == WITH_COMMA.matcher(text).matches() || text.chars().noneMatch(Character::isDigit)
        ? Optional.empty()
        : Optional.of(point ? '.' : ',');
  }

  float toFloat(String cell) throws BadValueException {
    if (copyIfSimple(cell)) {
      try {
        return scanner.decimal();
      } catch (BadValueException notSoSimple) {
        // The general path reports the fault with the cell as it stands.
      }
    }
    return NumberScanner.parseFloat(plain(cell));
  }

  double toDouble(String cell) throws BadValueException {
    return NumberScanner.parseDouble(plain(cell));
  }

  long toInteger(String cell, Field field) throws BadValueException {
    if (copyIfSimple(cell)) {
      try {
        long value = scanner.unsigned();
        if (field.holdsUnsigned(value)) {
          return value;
        }
      } catch (BadValueException notSoSimple) {
        // It has a sign or a fraction, or is wrong.
      }
    }
    String word = strip(cell).toLowerCase(Locale.ROOT);
    if (field.type() == ElementType.BOOL && (word.equals("true") || word.equals("false"))) {
      return word.equals("true") ? 1 : 0;
    }
    String plain = plain(cell);
    Matcher integer = INTEGER.matcher(plain);
    if (!integer.matches()) {
      throw new BadValueException(
          "expected an integer, but found "
              + BadValueException.quote(cell)
              + (word.contains("e+") ? ", which a spreadsheet may have rounded" : ""));
    }
    BigInteger value = new BigInteger(integer.group(1));
    boolean fits =
        field.type() == ElementType.U64
            ? value.signum() >= 0 && value.bitLength() <= Long.SIZE
            : value.bitLength() < Long.SIZE && field.holds(value.longValue());
    if (!fits) {
      throw new BadValueException(value + " is out of the range of " + field.type());
    }
    return value.longValue();
  }

  /** Strips white space, the no-break space included. */
  static String strip(String cell) {
    return cell.replace('\u00A0', ' ').strip();
  }

  /** Points {@link #scanner} at a cell of digits, minus signs and the known mark, as most are. */
  private boolean copyIfSimple(String cell) {
    int length = cell.length();
    if (length == 0 || length > SIMPLE_CHARACTERS) {
      return false;
    }
    for (int i = 0; i < length; i++) {
      char character = cell.charAt(i);
      if ((character >= '0' && character <= '9') || character == '-') {
        simple[i] = (byte) character;
      } else if (evidence.isPresent() && character == evidence.get().mark()) {
        simple[i] = '.';
      } else {
        return false;
      }
    }
    simple[length] = '\n';
    scanner.moveTo(simple, 0);
    return true;
  }

  /** Rewrites a number with a point and no groups. What is no number stays as it is. */
  private String plain(String cell) throws BadValueException {
    String text = signed(strip(cell));
    if (text.isEmpty()) {
      throw new BadValueException("the cell is empty");
    }
    char mark = hasMark(text) ? mark(text) : '.';
    Matcher number = (mark == '.' ? WITH_POINT : WITH_COMMA).matcher(text);
    if (number.matches()) {
      String ungrouped = number.group(1) == null ? text : text.replace(number.group(1), "");
      return ungrouped.replace(mark, '.');
    }
    if (evidence.isPresent() && markShownBy(text).isPresent()) {
      throw new BadValueException(
          "%s does not have the decimal mark \"%s\", as %s has"
              .formatted(BadValueException.quote(text), mark, evidence.get().source()));
    }
    return text;
  }

  private char mark(String number) {
    if (!searched) {
      searched = true;
      evidence = search.get();
    }
    if (evidence.isPresent()) {
      return evidence.get().mark();
    }
    boolean ambiguous = WITH_POINT.matcher(number).matches() && number.length() > 2;
    if (ambiguous && (number.contains(",") || !pointByDefault)) {
      throw new AmbiguityException(
          "%s may be a fraction or in the thousands, and no other number tells; set csv_desc { decimal_mark: \",\" } or \".\" in the feed file"
              .formatted(BadValueException.quote(number)));
    }
    return '.';
  }

  private static boolean hasMark(String text) {
    return text.indexOf('.') >= 0 || text.indexOf(',') >= 0;
  }

  private static String signed(String text) {
    return text.replace(MINUS, '-');
  }

  /** Says that the file cannot be read either way. That is no fault of one line. */
  static final class AmbiguityException extends IngotException {
    private static final long serialVersionUID = 1L;

    AmbiguityException(String message) {
      super(message);
    }
  }
}
