package dev.ingot.tensor;

import java.util.Arrays;
import java.util.Locale;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import org.jetbrains.annotations.ApiStatus;

/**
 * How close a result must be to the expected one. Shapes and element types must always be equal.
 *
 * <pre>{@code
 * Tolerance.standard().mismatch(expected, actual).ifPresent(System.err::println);
 * }</pre>
 */
public sealed interface Tolerance {
  /** Returns the usual tolerance, {@code 1e-4 + 1e-3 * |expected|}. */
  static Elementwise standard() {
    return new Elementwise(1e-3, 1e-4);
  }

  /**
   * Says how {@code actual} falls short, or nothing if it is close enough. The largest error and
   * the cosine similarity are part of it, since they tell a fault from rounding.
   */
  Optional<String> mismatch(Tensor expected, Tensor actual);

  /** Compares types, shapes and strings exactly, and leaves numbers to {@code ofNumbers}. */
  private static Optional<String> compare(
      Tensor expected, Tensor actual, BiFunction<Tensor, Tensor, Optional<String>> ofNumbers) {
    if (expected.elementType() != actual.elementType()
        || !Arrays.equals(expected.shape(), actual.shape())) {
      return Optional.of("expected " + expected + ", but got " + actual);
    }
    return expected.elementType() == ElementType.STRING
        ? stringMismatch(expected, actual)
        : ofNumbers.apply(expected, actual);
  }

  private static Optional<String> stringMismatch(Tensor expected, Tensor actual) {
    int[] wrong =
        IntStream.range(0, expected.elementCount())
            .filter(i -> !expected.getString(i).equals(actual.getString(i)))
            .toArray();
    return wrong.length == 0
        ? Optional.empty()
        : Optional.of(
            "%d of %d elements differ, first at %s: expected \"%s\", but got \"%s\""
                .formatted(
                    wrong.length,
                    expected.elementCount(),
                    position(expected, wrong[0]),
                    expected.getString(wrong[0]),
                    actual.getString(wrong[0])));
  }

  /** The first NaN on one side only counts as the largest error. */
  private static String largestError(Tensor expected, Tensor actual) {
    double largest = 0;
    int at = 0;
    for (int i = 0; i < expected.elementCount(); i++) {
      double want = expected.getDouble(i);
      double got = actual.getDouble(i);
      double error = Double.compare(want, got) == 0 ? 0 : Math.abs(got - want);
      if (Double.compare(error, largest) > 0) {
        largest = error;
        at = i;
      }
    }
    return String.format(
        Locale.ROOT, "the largest error is %.3g, at %s", largest, position(expected, at));
  }

  private static String position(Tensor tensor, int index) {
    long[] position = new long[tensor.rank()];
    long rest = index;
    for (int axis = position.length - 1; axis >= 0; axis--) {
      position[axis] = rest % tensor.size(axis);
      rest /= tensor.size(axis);
    }
    return Arrays.toString(position);
  }

  /**
   * Each float is within {@code absolute + relative * |expected|}, with NaN equal to NaN. Integers
   * and strings are equal.
   */
  record Elementwise(double relative, double absolute) implements Tolerance {
    public Elementwise {
      if (!(relative >= 0 && absolute >= 0)) {
        throw new IngotException("a tolerance must be zero or more");
      }
    }

    @Override
    public Optional<String> mismatch(Tensor expected, Tensor actual) {
      return compare(expected, actual, this::valueMismatch);
    }

    private Optional<String> valueMismatch(Tensor expected, Tensor actual) {
      int wrong = 0;
      int first = 0;
      for (int i = expected.elementCount() - 1; i >= 0; i--) {
        if (!accepts(expected, actual, i)) {
          wrong++;
          first = i;
        }
      }
      if (wrong == 0) {
        return Optional.empty();
      }
      return Optional.of(
          String.format(
              Locale.ROOT,
              "%d of %d elements differ, first at %s: expected %s, but got %s; %s; the cosine similarity is %.6f",
              wrong,
              expected.elementCount(),
              position(expected, first),
              element(expected, first),
              element(actual, first),
              largestError(expected, actual),
              Cosine.between(expected, actual)));
    }

    private boolean accepts(Tensor expected, Tensor actual, int index) {
      if (!expected.elementType().isFloat()) {
        return expected.getLong(index) == actual.getLong(index);
      }
      double want = expected.getDouble(index);
      double got = actual.getDouble(index);
      return Double.isFinite(want)
          ? Math.abs(got - want) <= absolute + relative * Math.abs(want)
          : Double.compare(want, got) == 0;
    }

    private static String element(Tensor tensor, int index) {
      return switch (tensor.elementType()) {
        case F32, F16, BF16 -> Float.toString((float) tensor.getDouble(index));
        case F64 -> Double.toString(tensor.getDouble(index));
        case U64 -> Long.toUnsignedString(tensor.getLong(index));
        default -> Long.toString(tensor.getLong(index));
      };
    }
  }

  /** The cosine similarity of the whole tensors is at least {@code minimum}. */
  record Cosine(double minimum) implements Tolerance {
    public Cosine {
      if (!(Math.abs(minimum) <= 1)) {
        throw new IngotException("a cosine lies between -1 and 1, but " + minimum + " was given");
      }
    }

    @Override
    public Optional<String> mismatch(Tensor expected, Tensor actual) {
      return compare(expected, actual, this::valueMismatch);
    }

    /**
     * Returns the cosine similarity of two tensors of one shape. Zeros have no direction, so they
     * agree with zeros and with nothing else. A NaN or an infinity that both have is left out.
     *
     * @hidden
     */
    @ApiStatus.Internal
    public static double between(Tensor first, Tensor second) {
      double product = 0;
      double firstSquares = 0;
      double secondSquares = 0;
      for (int i = 0; i < first.elementCount(); i++) {
        double a = first.getDouble(i);
        double b = second.getDouble(i);
        if (!Double.isFinite(a) && Double.compare(a, b) == 0) {
          continue;
        }
        product += a * b;
        firstSquares += a * a;
        secondSquares += b * b;
      }
      if (firstSquares + secondSquares == 0 || first.equals(second)) {
        return 1;
      }
      double norms = Math.sqrt(firstSquares * secondSquares);
      return norms == 0 ? 0 : product / norms;
    }

    private Optional<String> valueMismatch(Tensor expected, Tensor actual) {
      double cosine = between(expected, actual);
      if (cosine >= minimum) {
        return Optional.empty();
      }
      return Optional.of(
          String.format(
              Locale.ROOT,
              "the cosine similarity is %.6f, below %s; %s",
              cosine,
              minimum,
              largestError(expected, actual)));
    }
  }
}
