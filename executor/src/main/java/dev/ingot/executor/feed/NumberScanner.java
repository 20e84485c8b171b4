package dev.ingot.executor.feed;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.regex.Pattern;
import java.util.stream.DoubleStream;
import java.util.stream.LongStream;

/**
 * Reads the numbers of a block of {@link Lines} where they lie. It takes eight characters at a
 * time, so no branch depends on a number's length or sign. Rare forms and malformed numbers go to
 * the JDK's parser.
 */
final class NumberScanner {
  private static final VarHandle WORDS =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
  private static final long ZEROS = 0x3030303030303030L;
  private static final long[] TENS =
      LongStream.iterate(1, power -> power * 10).limit(Long.BYTES + 1).toArray();

  /** For each count of further digits, the number below which they cannot overflow 64 bits. */
  private static final long[] SAFE_HEADS =
      Arrays.stream(TENS)
          .map(ten -> ten == 1 ? Long.MAX_VALUE : Long.divideUnsigned(-1, ten))
          .toArray();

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

  /** Reads a number below 2⁶⁴. */
  long unsigned() throws BadValueException {
    byte[] text = bytes;
    int next = at;
    long value = 0;
    long digits = load(text, next);
    int count = countDigits(digits);
    if (count == Long.BYTES) {
      value = join(digits);
      digits = load(text, next += Long.BYTES);
      count = countDigits(digits);
      if (count == Long.BYTES) {
        value = value * TENS[Long.BYTES] + join(digits);
        digits = load(text, next += Long.BYTES);
        count = countDigits(digits);
      }
    }
    next += count;
    if (value >= SAFE_HEADS[count] || !endsWord(text[next])) {
      return rareUnsigned();
    }
    at = next;
    return value * TENS[count] + join(digits, count);
  }

  /** Reads the float that is nearest to a decimal number, as {@link Float#parseFloat} does. */
  float decimal() throws BadValueException {
    int start = at;
    int sign = (Byte.toUnsignedInt((byte) (bytes[start] ^ '-')) - 1) >>> 31;
    at += sign;
    long mantissa = appendDigits(0);
    int digits = at - start - sign;
    int exponent = 0;
    if (bytes[at] == '.') {
      int fraction = ++at;
      mantissa = appendDigits(mantissa);
      exponent = fraction - at;
      digits -= exponent;
    }
    if (!endsWord(bytes[at])) {
      exponent += exponent();
    }
    boolean exact = digits <= LONG_DIGITS || significant(start + sign, digits) <= LONG_DIGITS;
    float size = digits > 0 && exact && endsWord(bytes[at]) ? scale(mantissa, exponent) : Float.NaN;
    if (!Float.isFinite(size)) {
      at = start;
      return rareDecimal();
    }
    return Float.intBitsToFloat(Float.floatToRawIntBits(size) | sign << 31);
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

  static double parseDouble(String word) throws BadValueException {
    double value = DECIMAL.matcher(word).matches() ? Double.parseDouble(word) : parseFloat(word);
    if (Double.isInfinite(value)) {
      throw new BadValueException(BadValueException.quote(word) + " is too large for f64");
    }
    return value;
  }

  String quotedWord() {
    return BadValueException.quote(word());
  }

  /** Reads digits, and returns them after those of {@code value}, modulo 2⁶⁴. */
  private long appendDigits(long value) {
    long longer = value;
    int count;
    do {
      long digits = load(bytes, at);
      count = countDigits(digits);
      longer = longer * TENS[count] + join(digits, count);
      at += count;
    } while (count == Long.BYTES);
    return longer;
  }

  /** Reads an exponent as C and Python print it, with a sign and two digits, or else nothing. */
  private int exponent() {
    byte sign = bytes[at + 1];
    long digits = load(bytes, at + 2);
    if ((bytes[at] | ' ') != 'e' || (sign != '-' && sign != '+') || countDigits(digits) != 2) {
      return 0;
    }
    at += 4;
    return (int) join(digits, 2) * (sign == '-' ? -1 : 1);
  }

  /** Multiplies by a power of ten, or returns NaN where a double may not give the nearest float. */
  private static float scale(long mantissa, int exponent) {
    if (Math.abs(exponent) >= POWERS.length) {
      return Float.NaN;
    }
    double value =
        exponent <= 0
            ? (double) mantissa / POWERS[-exponent]
            : (double) mantissa * POWERS[exponent];
    // The double is off by less than two units, so only near a tie can rounding again go wrong.
    boolean nearTie = Math.abs((Double.doubleToRawLongBits(value) & LOST_BITS) - HALFWAY) <= 2;
    return nearTie ? Float.NaN : (float) value;
  }

  private long rareUnsigned() throws BadValueException {
    String word = word();
    if (!word.chars().allMatch(character -> character >= '0' && character <= '9')) {
      throw new BadValueException("expected an unsigned integer, but found " + quotedWord());
    }
    try {
      long value = Long.parseUnsignedLong(word);
      at += word.length();
      return value;
    } catch (NumberFormatException e) {
      throw new BadValueException(quotedWord() + " is more than 64 bits hold");
    }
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

  private static boolean endsWord(byte character) {
    return character == ' ' || character == '\t' || Lines.endsLine(character);
  }

  /** Loads eight characters so that each digit becomes its value. The first is the lowest byte. */
  private static long load(byte[] text, int position) {
    return (long) WORDS.get(text, position) ^ ZEROS;
  }

  /** Counts the bytes before the first that is above 9. */
  private static int countDigits(long digits) {
    long others = (digits | (digits + 0x7676767676767676L)) & 0x8080808080808080L;
    return Long.numberOfTrailingZeros(others) >>> 3;
  }

  /** Returns the number that the first digits make. It shifts twice, as a shift by 64 is none. */
  private static long join(long digits, int count) {
    int half = 4 * (Long.BYTES - count);
    return join(digits << half << half);
  }

  /** Joins eight digits in pairs, in fours and then all. */
  private static long join(long digits) {
    long pairs = ((digits * (1 + (10 << 8))) >>> 8) & 0x00FF00FF00FF00FFL;
    long fours = ((pairs * (1 + (100 << 16))) >>> 16) & 0x0000FFFF0000FFFFL;
    return (fours * (1 + (10_000L << 32))) >>> 32;
  }
}
