package dev.ingot.runtime.program;

import dev.ingot.runtime.shape.Dims;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.IngotException;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The checks that operations make on their operands. The kernel adds its name to a failure. */
final class Operands {
  private Operands() {}

  @SuppressWarnings("AnnotateFormatMethod") // Its annotation would be one more dependency.
  static void require(boolean holds, String fault, @Nullable Object... details) {
    if (!holds) {
      throw new IngotException(fault.formatted(details));
    }
  }

  /** Lists the operands that are given. */
  static List<Value> present(@Nullable Value... operands) {
    return Arrays.stream(operands).filter(Objects::nonNull).toList();
  }

  static void requireType(Value value, ElementType... types) {
    require(
        Arrays.asList(types).contains(value.elementType()),
        "expected elements of %s, but got %s",
        Arrays.asList(types),
        value);
  }

  static void requireFloats(List<Value> values) {
    values.forEach(value -> requireType(value, ElementType.F32));
  }

  static void requireAxis(Value value, int axis) {
    require(axis >= 0 && axis < value.rank(), "%s has no axis %s", value, axis);
  }

  static void requireRankAtLeast(Value value, int rank) {
    require(value.rank() >= rank, "expected at least %s axes, but got %s", rank, value);
  }

  static void requireVector(@Nullable Value value, long size) {
    require(
        value == null || value.shape().equals(Dims.of(size)),
        "expected a vector of %s elements, but got %s",
        size,
        value);
  }

  static void requireBroadcastsInto(Value value, Dims shape) {
    require(value.shape().broadcastsInto(shape), "%s does not broadcast into %s", value, shape);
  }

  /** Checks the zero point of the 8-bit tensor {@code of}, which has the shape {@code into}. */
  static void requireZeroPoint(Value zeroPoint, Value of, Dims into) {
    requireType(of, ElementType.I8, ElementType.U8);
    requireType(zeroPoint, of.elementType());
    if (zeroPoint.shape().product() != 1) {
      requireBroadcastsInto(zeroPoint, into);
    }
  }

  static Dims broadcast(Dims a, Dims b) {
    return a.broadcastWith(b)
        .orElseThrow(
            () -> new IngotException("the shapes " + a + " and " + b + " do not broadcast"));
  }

  static ElementType combinedType(Binary function, ElementType type, Value other) {
    requireType(other, type);
    require(function.accepts(type), "%s does not take %s", function, type);
    return function.resultType(type);
  }

  /** Checks that a window and a kernel suit {@code x}, whatever the signs of the pads. */
  static void requireWindow(Value x, Window window, Dims kernel) {
    int rank = window.rank();
    require(rank >= 1 && rank <= 3, "expected 1 to 3 spatial axes, but the window has %s", rank);
    require(
        x.rank() == rank + 2
            && kernel.rank() == rank
            && window.dilations().rank() == rank
            && window.pads().rank() == 2 * rank,
        "%s, a kernel of %s and %s differ in their spatial axes",
        x,
        kernel,
        window);
    require(
        kernel.append(window.strides()).append(window.dilations()).stream().allMatch(n -> n > 0),
        "a kernel, strides and dilations must be positive, but got %s and %s",
        kernel,
        window);
  }

  /** Returns the shape of {@code channels} results for each place of a window over {@code x}. */
  static Dims slide(Value x, Window window, Dims kernel, long channels) {
    requireWindow(x, window, kernel);
    require(
        window.pads().stream().allMatch(pad -> pad >= 0),
        "the pads %s are negative",
        window.pads());
    Dims positions = window.positions(x.shape().from(2), kernel);
    require(
        positions.stream().allMatch(count -> count >= 0),
        "%s is too small for a kernel of %s with %s",
        x,
        kernel,
        window);
    return Dims.of(x.size(0), channels).append(positions);
  }

  static Dims convolved(Value x, Value w, Window window, int groups) {
    requireRankAtLeast(w, 3);
    Dims shape = slide(x, window, w.shape().from(2), w.size(0));
    require(groups > 0 && w.size(0) % groups == 0, "%s does not split into %s groups", w, groups);
    require(
        x.size(1) == w.size(1) * groups,
        "%s expects %s input channels, but got %s",
        w,
        w.size(1) * groups,
        x);
    return shape;
  }

  static Dims multiplied(Value a, Value b) {
    requireRankAtLeast(a, 2);
    requireRankAtLeast(b, 2);
    require(a.shape().fromEnd(1) == b.shape().fromEnd(2), "cannot multiply %s by %s", a, b);
    return broadcast(a.shape().dropLast(2), b.shape().dropLast(2))
        .append(a.shape().fromEnd(2), b.shape().fromEnd(1));
  }
}
