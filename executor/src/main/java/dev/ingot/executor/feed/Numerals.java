package dev.ingot.executor.feed;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.regex.Pattern;
import java.util.stream.DoubleStream;

/** Reads the numbers of a block of {@link Lines} where they lie, without making strings. */
final class Numerals {
  private static final VarHandle WORDS =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
  private static final long ZEROS = 0x3030303030303030L;
  private static final long MAX_TENTH = Long.divideUnsigned(-1, 10);
  private static final long MAX_LAST_DIGIT = Long.remainderUnsigned(-1, 10);

  /** The most digits that always fit a {@code long}. */
  private static final int LONG_DIGITS = 18;

  /** The powers of ten that a double holds exactly. */
  private static final double[] POWERS =
      DoubleStream.iterate(1, power -> power * 10).limit(23).toArray();

  /** The bits of a double that a float lacks, and their value halfway between two floats. */
  private static final long LOST_BITS = (1L << 29) - 1;

  private static final long HALFWAY = 1L << 28;

  private static final Pattern DECIMAL =
      Pattern.compile("[-+]?(\\d++\\.?\\d*+|\\.\\d++)([eE][-+]?\\d++)?");

  private byte[] bytes = new byte[0];
  private int at;

  void moveTo(byte[] block, int position) {
    bytes = block;
    at = position;
  }

  int position() {
    return at;
  }

  /** Skips blanks, and tells whether the line has another word. */
  boolean hasNext() {
    byte next = bytes[at];
    while (next == ' ' || next == '\t') {
      next = bytes[++at];
    }
    return !Lines.endsLine(next);
  }

  /** Reads a short number, such as a count, for which loading eight digits would not pay. */
  long count() throws BadValueException {
    int first = bytes[at] - '0';
    if (first >= 0 && first <= 9 && bytes[at + 1] == ' ') {
      at++;
      return first;
    }
    return unsigned();
  }

  /** Reads a number below 2⁶⁴. */
  long unsigned() throws BadValueException {
    byte[] text = bytes;
    int next = at;
    long value = 0;
    for (int words = 0; words < 2; words++) {
      long digits = (long) WORDS.get(text, next) ^ ZEROS;
      if (((digits | (digits + 0x7676767676767676L)) & 0x8080808080808080L) != 0) {
        break;
      }
      value = value * 100_000_000 + eightDigits(digits);
      next += Long.BYTES;
    }
    for (int digit = text[next] - '0'; digit >= 0 && digit <= 9; digit = text[++next] - '0') {
      if (next - at > LONG_DIGITS
          && (value < 0 || value > MAX_TENTH || (value == MAX_TENTH && digit > MAX_LAST_DIGIT))) {
        throw new BadValueException(quotedWord() + " is more than 64 bits hold");
      }
      value = value * 10 + digit;
    }
    if (!endsWord(text[next])) {
      throw new BadValueException("expected an unsigned integer, but found " + quotedWord());
    }
    at = next;
    return value;
  }

  /** Reads the float that is nearest to a decimal number, as {@link Float#parseFloat} does. */
  float decimal() throws BadValueException {
    byte[] text = bytes;
    boolean negative = text[at] == '-';
    int first = negative ? at + 1 : at;
    int next = first;
    int point = -1;
    long mantissa = 0;
    for (; ; next++) {
      int digit = text[next] - '0';
      if (digit >= 0 && digit <= 9) {
        mantissa = mantissa * 10 + digit;
      } else if (text[next] == '.' && point < 0) {
        point = next;
      } else {
        break;
      }
    }
    int digits = next - first - (point < 0 ? 0 : 1);
    int exponent = point < 0 ? 0 : point + 1 - next;
    if ((text[next] | ' ') == 'e' && isExponent(text, next + 1)) {
      // The sign's character is one below or one above the comma.
      exponent += (',' - text[next + 1]) * (10 * (text[next + 2] - '0') + text[next + 3] - '0');
      next += 4;
    }
    if (digits == 0
        || !endsWord(text[next])
        || Math.abs(exponent) >= POWERS.length
        || (digits > LONG_DIGITS && significant(first, digits) > LONG_DIGITS)) {
      return rareDecimal();
    }
    double value =
        exponent < 0 ? (double) mantissa / POWERS[-exponent] : (double) mantissa * POWERS[exponent];
    // The double is off by less than two units, so only near a tie can rounding again go wrong.
    if (Math.abs((Double.doubleToRawLongBits(value) & LOST_BITS) - HALFWAY) <= 2
        || value > Float.MAX_VALUE) {
      return rareDecimal();
    }
    at = next;
    return (float) (negative ? -value : value);
  }

  /** Parses a decimal number, but none of Java's other spellings, such as {@code 1f} and NaN. */
  static float parseFloat(String word) throws BadValueException {
    if (!DECIMAL.matcher(word).matches()) {
      throw new BadValueException("expected a number, but found " + BadValueException.quote(word));
    }
    float value = Float.parseFloat(word);
    if (Float.isInfinite(value)) {
      throw new BadValueException(BadValueException.quote(word) + " is too large for f32");
    }
    return value;
  }

  String quotedWord() {
    return BadValueException.quote(word());
  }

  private float rareDecimal() throws BadValueException {
    String word = word();
    float value = parseFloat(word);
    at += word.length();
    return value;
  }

  /** Counts the digits of a number that follow its leading zeros. */
  private int significant(int first, int digits) {
    int zeros = 0;
    for (int i = first; bytes[i] == '0' || bytes[i] == '.'; i++) {
      zeros += bytes[i] == '0' ? 1 : 0;
    }
    return digits - zeros;
  }

  private String word() {
    int end = at;
    while (!endsWord(bytes[end])) {
      end++;
    }
    return new String(bytes, at, end - at, StandardCharsets.UTF_8);
  }

  /** Recognises an exponent as C and Python print it: a sign and two digits. */
  private static boolean isExponent(byte[] text, int at) {
    return (text[at] == '-' || text[at] == '+') && isDigit(text[at + 1]) && isDigit(text[at + 2]);
  }

  private static boolean isDigit(byte character) {
    return character >= '0' && character <= '9';
  }

  private static boolean endsWord(byte character) {
    return character == ' ' || character == '\t' || Lines.endsLine(character);
  }

  /** Joins digits in pairs, fours and then all. The first digit is the lowest byte. */
  private static long eightDigits(long digits) {
    long pairs = (digits * 10 + (digits >>> 8)) & 0x00FF00FF00FF00FFL;
    long fours = (pairs * 100 + (pairs >>> 16)) & 0x0000FFFF0000FFFFL;
    return (fours * 10_000 + (fours >>> 32)) & 0xFFFFFFFFL;
  }
}
