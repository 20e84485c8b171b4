package dev.ingot.codegen.cuda;

import dev.ingot.ir.list.Lists;
import dev.ingot.ir.op.Convolution;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.Pool;
import dev.ingot.ir.op.Resize;
import dev.ingot.ir.op.Window;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.view.Permutation;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.IntPredicate;

/**
 * The kernels in which a thread walks over a window: depthwise convolution, pooling and resizing.
 */
final class WindowKernels {
  /** Loops over at most this many taps are unrolled, so that their loads overlap. */
  private static final int MAX_UNROLLED = 49;

  private WindowKernels() {}

  /** Tells whether each of several groups of a convolution has one input channel. */
  static boolean isDepthwise(NodeKernel kernel) {
    return kernel.call().get(Convolution.GROUPS) > 1 && kernel.operand(1).shape().get(1).is(1);
  }

  static View depthwise(NodeKernel kernel) {
    View x = kernel.operand(0);
    View w = kernel.operand(1);
    Dim multiplier = w.shape().get(0).floorDiv(kernel.call().get(Convolution.GROUPS));
    View byTap = w.picked(Lists.concat(Lists.range(2, w.rank()), List.of(0)));
    View weights =
        byTap.isConstant()
            ? kernel.rowMajor(byTap, "a depthwise kernel reads its channels innermost")
            : byTap;
    kernel.explain("direct and no matmul, as each group has one input channel");
    List<Coordinate> at =
        kernel.beginMap(
            Permutation.channelsLast(x.rank()).toList(), axis -> axis == 1 && multiplier.is(1));
    KernelStruct k = kernel.struct();
    k.line("Lanes<f32, $> total = {};", k.lanes());
    Window window = Window.of(kernel.call(), Lists.from(w.shape(), 2));
    List<Coordinate> from = walk(k, window, at);
    if (!multiplier.is(1)) {
      from.set(1, Coordinate.of(k.let("$ / $", at.get(1), multiplier)));
    }
    List<Coordinate> tap = new ArrayList<>();
    Lists.range(0, window.rank()).forEach(axis -> tap.add(Coordinate.of("tap" + axis)));
    tap.add(at.get(1));
    String pixel =
        k.let("$ ? $ : repeated<$>(0.f)", inside(k, window, from, x), k.vector(x, from), k.lanes());
    String weight = k.operand(weights, tap);
    k.forEachLane();
    k.line("total[lane] = __fmaf_rn($[lane], $, total[lane]);", pixel, weight);
    k.closeBlocks();
    String bias =
        kernel.operands().size() > 2
            ? " + " + k.operand(kernel.operand(2), List.of(at.get(1)))
            : "";
    return kernel.endMap(at, "total[lane]" + bias);
  }

  static View pool(NodeKernel kernel) {
    View x = kernel.operand(0);
    List<Coordinate> at = kernel.beginMap(x.order(), axis -> axis < 2);
    KernelStruct k = kernel.struct();
    boolean largest = kernel.call().op() == Pool.MAX_POOL;
    String neutral =
        k.let(
            "repeated<$>($($))",
            k.lanes(),
            x.element(),
            largest ? LineKernels.extreme(x.element(), false) : "0");
    k.line("auto total = $;", neutral);
    if (!largest) {
      k.line("int counted = 0;");
    }
    Window window = Window.of(kernel.call(), kernel.call().get(Pool.KERNEL));
    List<Coordinate> from = walk(k, window, at);
    if (!largest) {
      List<Dim> counted =
          Lists.orCopies(kernel.call().get(Pool.COUNTED_PADS), 2 * window.rank(), Dim.ZERO);
      List<String> counts = new ArrayList<>();
      for (int axis = 0; axis < window.rank(); axis++) {
        Dim grown =
            x.shape().get(axis + 2).plus(counted.get(axis)).plus(counted.get(axis + window.rank()));
        counts.add(k.text("within($ + $, $)", from.get(axis + 2), counted.get(axis), grown));
      }
      k.line("counted += $;", String.join(" && ", counts));
    }
    String pixel = k.let("$ ? $ : $", inside(k, window, from, x), k.vector(x, from), neutral);
    k.forEachLane();
    k.line("total[lane] = op::$(total[lane], $[lane]);", largest ? "max" : "add", pixel);
    k.closeBlocks();
    return kernel.endMap(at, largest ? "total[lane]" : "total[lane] / counted");
  }

  static View resize(NodeKernel kernel) {
    View x = kernel.operand(0);
    OpCall call = kernel.call();
    List<Float> scales = call.get(Resize.SCALES);
    IntPredicate kept =
        axis ->
            x.shape().get(axis).equals(kernel.shape().get(axis))
                && (scales.isEmpty() || scales.get(axis) == 1);
    List<Coordinate> at = kernel.beginMap(x.order(), kept);
    KernelStruct k = kernel.struct();
    k.line("Lanes<f32, $> total = {};", k.lanes());
    List<Coordinate> from = new ArrayList<>(at);
    String weight = "1.f";
    // Unless it is cubic, a resize that keeps the whole shape ignores its scales.
    String keepsShape = Boolean.toString(call.get(Resize.MODE) != Resize.Interpolation.CUBIC);
    for (int axis = 0; axis < scales.size(); axis++) {
      keepsShape += k.text(" && $ == $", x.shape().get(axis), kernel.shape().get(axis));
    }
    for (int axis = 0; axis < x.rank(); axis++) {
      if (!kept.test(axis)) {
        Dim size = x.shape().get(axis);
        Dim target = kernel.shape().get(axis);
        String length =
            scales.isEmpty()
                ? k.text("double($)", target)
                : k.text("($ ? 1. : double($)) * $", keepsShape, scales.get(axis), size);
        String resized = k.let("Resized{$, $, $}", size, target, length);
        String place =
            k.text("$.$($)", resized, lowerCase(call.get(Resize.COORDINATES)), at.get(axis));
        String taps = k.let("$.$", resized, taps(k, call, place));
        String tap = "tap" + axis;
        k.line("#pragma unroll");
        k.line("for (int $ = 0; $ < $; $++) {", tap, tap, tapCount(call), tap);
        from.set(axis, Coordinate.of(k.let("$.at[$]", taps, tap)));
        weight = k.let("$ * $.weight[$]", weight, taps, tap);
      }
    }
    // A neighbour without weight must not pass on a NaN or an infinity.
    k.line("if ($ != 0) {", weight);
    String pixel = k.operand(x, from);
    k.forEachLane();
    k.line("total[lane] += $ * $;", weight, pixel);
    k.closeBlocks();
    return kernel.endMap(at, "total[lane]");
  }

  private static int tapCount(OpCall resize) {
    return switch (resize.get(Resize.MODE)) {
      case NEAREST -> 1;
      case LINEAR -> 2;
      case CUBIC -> 4;
    };
  }

  private static String taps(KernelStruct k, OpCall resize, String place) {
    return switch (resize.get(Resize.MODE)) {
      case NEAREST -> k.text("$($)", lowerCase(resize.get(Resize.ROUNDING)), place);
      case LINEAR -> k.text("linear($)", place);
      case CUBIC ->
          k.text(
              "cubic($, $, $)",
              place,
              resize.get(Resize.CUBIC_COEFFICIENT),
              resize.get(Resize.EXCLUDE_OUTSIDE));
    };
  }

  /** Opens a loop over the taps of each spatial axis, and returns where in the image they fall. */
  private static List<Coordinate> walk(KernelStruct k, Window window, List<Coordinate> at) {
    Dim count = Dim.product(window.kernel());
    List<Coordinate> from = new ArrayList<>(at);
    for (int axis = 0; axis < window.rank(); axis++) {
      String tap = "tap" + axis;
      k.line(
          count.isConstant() && count.value() <= MAX_UNROLLED
              ? "#pragma unroll"
              : "#pragma unroll 1");
      k.line("for (int $ = 0; $ < $; $++) {", tap, tap, window.kernel().get(axis), tap);
      String source =
          k.let(
              "$ * $ + $ * $ - $",
              at.get(axis + 2),
              window.strides().get(axis),
              tap,
              window.dilations().get(axis),
              window.pads().get(axis));
      from.set(axis + 2, Coordinate.of(source));
    }
    return from;
  }

  private static String inside(KernelStruct k, Window window, List<Coordinate> from, View x) {
    return Lists.range(0, window.rank()).stream()
        .filter(window::isPadded)
        .map(axis -> k.text("within($, $)", from.get(axis + 2), x.shape().get(axis + 2)))
        .reduce((a, b) -> a + " && " + b)
        .orElse("true");
  }

  private static String lowerCase(Enum<?> choice) {
    return choice.name().toLowerCase(Locale.ROOT);
  }
}
