package dev.ingot.runtime.lowering.jit;

import dev.ingot.runtime.isa.Isa;
import dev.ingot.runtime.jit.conv.Winograd;
import dev.ingot.runtime.lowering.choice.Method;
import dev.ingot.runtime.program.Operation;
import dev.ingot.runtime.schedule.PlanRemark;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.shape.SizeValues;
import dev.ingot.runtime.shape.WindowGeometry;
import dev.ingot.runtime.tiling.conv.WinogradAxis;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.StringJoiner;

/**
 * Estimates what the direct method and Winograd's forms cost for one convolution, in cycles of one
 * core.
 *
 * @param inputs the channels in all frames of the window
 */
record ConvolutionCost(Isa isa, Operation conv, long inputs) {
  /** Two multiply-adds of vectors begin in each cycle, less a share for loads and loops. */
  private static final double MATMUL = 0.56;

  /** The same in the longer sums of the direct method. */
  private static final double DIRECT = 0.53;

  /** Storing or loading one vector at one point, with its share of the transform. */
  private static final double TRANSFORM = 9;

  /** A byte of weights, which come from memory in each call. */
  private static final double WEIGHT_BYTE = 0.3;

  /** The share of the shorter of computing and reading that prefetching fails to hide. */
  private static final double EXPOSED = 0.1;

  /** A wider vector takes two turns on a Zen 4, and lowers the clock of a Xeon. */
  private static final double FULL_RATE_LANES = 8;

  /** Returns the methods, the cheapest first. */
  List<Method> ranked() {
    // Only tuning looks beyond the first, and a tuned plan serves one size.
    conv.shape().decide(sizes -> ranked(sizes).get(0));
    return ranked(conv.shape().resolved(SizeValues.RECORDED));
  }

  private List<Method> ranked(Dims shape) {
    Map<Method, Double> cycles = cycles(shape);
    return cycles.keySet().stream().sorted(Comparator.comparing(cycles::get)).toList();
  }

  /** Lists what {@link #ranked} goes by. */
  PlanRemark estimates() {
    StringJoiner all = new StringJoiner(", ");
    cycles(conv.shape().resolved(SizeValues.RECORDED))
        .forEach(
            (method, cycles) ->
                all.add(String.format(Locale.ROOT, "%s %,.0f", name(method), cycles)));
    return PlanRemark.of(PlanRemark.Topic.ALGORITHM, "estimated cycles: %s", all.toString());
  }

  /** Returns what remarks call a method. */
  static String name(Method method) {
    return method == Method.GENERATED ? "direct" : method.toString();
  }

  static Method method(Winograd form) {
    if (form.frames() > 1) {
      return Method.WINOGRAD4_3D;
    }
    return form.tile() == 2 ? Method.WINOGRAD2 : Method.WINOGRAD4;
  }

  private Map<Method, Double> cycles(Dims shape) {
    Map<Method, Double> cycles = new EnumMap<>(Method.class);
    double images = (double) (shape.get(0) * shape.range(2, shape.rank() - 2).product());
    double matrix = (double) (inputs * isa.vectors(shape.get(1)));
    double taps = (double) (conv.kernel().fromEnd(2) * conv.kernel().fromEnd(1));
    cycles.put(
        Method.GENERATED,
        gemmCycles(
            DIRECT * images * tapsOnData(shape, 2) * tapsOnData(shape, 1) * matrix, taps * matrix));
    for (Winograd form : WinogradLowering.forms(conv)) {
      double layers =
          (double) shape.get(0) * Math.ceil(images / (double) shape.get(0) / form.frames());
      double products = layers * tiles(form, shape, 2) * tiles(form, shape, 1) * form.matrices();
      long depth = inputs * form.window() * form.window() / form.taps();
      double vectors = (double) (depth * isa.vectors(shape.get(1)));
      double transforms = products * (double) (isa.vectors(depth) + isa.vectors(shape.get(1)));
      cycles.put(
          method(form),
          gemmCycles(MATMUL * products * vectors, form.weightMatrices() * vectors)
              + TRANSFORM * turns() * transforms);
    }
    return cycles;
  }

  private double gemmCycles(double atFullRate, double weightVectors) {
    double computing = turns() * atFullRate;
    double reading = WEIGHT_BYTE * isa.vectorBytes() * weightVectors;
    return Math.max(computing, reading) + EXPOSED * Math.min(computing, reading);
  }

  private double turns() {
    return Math.max(1, isa.lanes() / FULL_RATE_LANES);
  }

  /** Counts the taps of all windows along an axis, but for those on padding, which are skipped. */
  private double tapsOnData(Dims shape, int fromEnd) {
    WindowGeometry window = conv.window();
    long results = shape.fromEnd(fromEnd);
    long stride = window.strides().fromEnd(fromEnd);
    long dilation = window.dilations().fromEnd(fromEnd);
    long taps = conv.kernel().fromEnd(fromEnd);
    long count = 0;
    for (long tap = 0; tap < taps; tap++) {
      long before = window.padsBefore().fromEnd(fromEnd) - tap * dilation;
      long after = window.padsAfter().fromEnd(fromEnd) - (taps - 1 - tap) * dilation;
      count += Math.max(0, results - (Math.max(0, before) + Math.max(0, after)) / stride);
    }
    return (double) count;
  }

  private double tiles(Winograd form, Dims shape, int fromEnd) {
    return (double)
        WinogradAxis.tiles(
            form, shape.fromEnd(fromEnd), conv.window().dilations().fromEnd(fromEnd));
  }
}
