package dev.ingot.compiler.numerics;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.ir.graph.Graph;
import dev.ingot.tensor.Tensor;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * Holds a target to each {@link ErrorBound}, with the functions in one kind of kernel. Compile
 * {@link #graph} for the target, and give {@link #check} a way to run it.
 */
public final class AccuracySweep {
  /** Every so many bit patterns are tried. A step of 1 sweeps all floats. */
  private static final long STEP = Long.getLong("ingot.floatStep", 200_003);

  /** The ops to try, as a regular expression. */
  private static final String OPS = System.getProperty("ingot.functions", ".*");

  private static final int BATCH = 1 << 16;

  /** Fills no vector, and leaves a rest after whole ones. */
  private static final int CHANNELS = 19;

  private static final float[] SPECIAL = {
    0,
    Float.MIN_VALUE,
    Float.MIN_NORMAL,
    Float.MAX_VALUE,
    Float.POSITIVE_INFINITY,
    Float.NaN,
    0.5f,
    1,
    1.5f,
    2.5f,
    3,
    6,
    88.72283f,
    88.72284f
  };

  private final Host host;
  private final List<ErrorBound> bounds =
      ErrorBound.ALL.stream().filter(bound -> bound.op().matches(OPS)).toList();
  private final double[] worstErrors = new double[bounds.size()];
  private final String[] worstCases = new String[bounds.size()];

  /** The kernel that has the function as its post-op. It passes its operand on unchanged. */
  public enum Host {
    NONE("n, " + CHANNELS, "", "1"),
    LINEAR("n, 1", "linear(x, w)", "1, 1"),
    DEPTHWISE(
        "n, " + CHANNELS + ", 1, 1", "conv(x, w, groups=" + CHANNELS + ")", CHANNELS + ", 1, 1, 1"),
    /** oneDNN runs it on every path. */
    CONV_3D(
        "n, " + CHANNELS + ", 1, 1, 1",
        "conv(x, w, groups=" + CHANNELS + ")",
        CHANNELS + ", 1, 1, 1, 1");

    private final String shape;
    private final String kernel;
    private final String weights;

    Host(String shape, String kernel, String weights) {
      this.shape = shape;
      this.kernel = kernel;
      this.weights = weights;
    }

    private String applying(String postOp) {
      return this == NONE ? postOp.replaceAll("\\b_\\b", "x") : kernel + " |> " + postOp;
    }
  }

  public AccuracySweep(Host host) {
    this.host = host;
  }

  /** Returns a graph with an output for each function. */
  public Graph graph() {
    return CaseGraph.of(
        "x: f32[%s], three: f32[%1$s]".formatted(host.shape),
        "param w: f32[%s] = ones".formatted(host.weights),
        bounds.stream().map(bound -> host.applying(bound.call())).toList());
  }

  /**
   * Runs the sweep, and fails with the worst case of each function that breaks its bound.
   *
   * @param flushes whether the kernels may count subnormal floats as zero
   */
  public void check(UnaryOperator<Map<String, Tensor>> model, boolean flushes) {
    measure(chosenArguments(), model, flushes);
    for (long start = 0; start < 1L << Integer.SIZE; start += BATCH * STEP) {
      long end = Math.min(start + BATCH * STEP, 1L << Integer.SIZE);
      measure(
          LongStream.iterate(start, bits -> bits < end, bits -> bits + STEP)
              .mapToDouble(bits -> Float.intBitsToFloat((int) bits)),
          model,
          flushes);
    }
    List<String> faults = new ArrayList<>();
    for (int i = 0; i < bounds.size(); i++) {
      String line =
          String.format(
              Locale.ROOT, "%s: %.2f ulp, %s", bounds.get(i), worstErrors[i], worstCases[i]);
      if (System.getProperty("ingot.floatStep") != null && worstErrors[i] > 0) {
        System.out.println(host + " " + line);
      }
      if (!bounds.get(i).allows(worstErrors[i])) {
        faults.add(line);
      }
    }
    assertThat(faults).isEmpty();
  }

  /** Returns the special values, the floats next to 1, and many where the functions bend. */
  private static DoubleStream chosenArguments() {
    return Stream.of(
            IntStream.range(0, SPECIAL.length).mapToDouble(i -> SPECIAL[i]),
            IntStream.range(-200, 200).mapToDouble(i -> 1 + i * 0x1p-23),
            IntStream.range(0, 2_000).mapToDouble(i -> i * 0.055001),
            IntStream.range(0, 2_000).mapToDouble(i -> i * 0.004001))
        .flatMapToDouble(values -> values)
        .flatMap(x -> DoubleStream.of(x, -x));
  }

  private void measure(
      DoubleStream arguments, UnaryOperator<Map<String, Tensor>> model, boolean flushes) {
    // A sum that starts at zero turns a negative zero into a positive one.
    double[] given = arguments.map(x -> host == Host.NONE ? x : x + 0.0).toArray();
    long[] shape =
        Stream.of(host.shape.replace("n", "1").split(", ")).mapToLong(Long::parseLong).toArray();
    shape[0] = (given.length + shape[1] - 1) / shape[1];
    float[] x = new float[(int) (shape[0] * shape[1])];
    IntStream.range(0, given.length).forEach(i -> x[i] = (float) given[i]);
    float[] three = new float[x.length];
    Arrays.fill(three, 3);
    Map<String, Tensor> results =
        model.apply(Map.of("x", Tensor.of(x, shape), "three", Tensor.of(three, shape)));
    for (int f = 0; f < bounds.size(); f++) {
      float[] y = results.get(CaseGraph.output(f)).toFloatArray();
      for (int i = 0; i < x.length; i++) {
        double error = bounds.get(f).error(x[i], y[i], flushes);
        if (error > worstErrors[f]) {
          worstErrors[f] = error;
          worstCases[f] = y[i] + " at " + x[i];
        }
      }
    }
  }
}
