package dev.ingot.runtime.lowering.jit;

import dev.ingot.runtime.isa.Isa;
import dev.ingot.runtime.jit.conv.Winograd;
import dev.ingot.runtime.lowering.choice.Method;
import dev.ingot.runtime.schedule.PlanRemark;
import dev.ingot.runtime.schedule.Processor;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.shape.SizeValues;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/** Estimates what the methods for a 3 × 3 convolution of stride 1 cost, in cycles of one core. */
final class ConvolutionCost {
  /** Two multiply-adds of vectors begin in each cycle, less a share for loads and loops. */
  private static final double MATMUL = 0.6;

  /** Storing or loading one vector at one point, with its share of the transform. */
  private static final double TRANSFORM = 9;

  /** A byte of weights, which come from memory in each call. */
  private static final double WEIGHT_BYTE = 0.3;

  private ConvolutionCost() {}

  /** Returns the methods for a result of {@code shape}, the cheapest first. */
  static List<Method> ranked(Processor processor, Dims shape, long inputs) {
    Isa isa = processor.isa();
    // Only tuning looks beyond the first, and a tuned plan serves one size.
    shape.decide(sizes -> ranked(isa, sizes, inputs).get(0));
    return ranked(isa, shape.resolved(SizeValues.RECORDED), inputs);
  }

  private static List<Method> ranked(Isa isa, Dims shape, long inputs) {
    return Stream.of(Method.GENERATED, Method.WINOGRAD2, Method.WINOGRAD4)
        .sorted(Comparator.comparingDouble(method -> cycles(method, isa, shape, inputs)))
        .toList();
  }

  /** Lists what {@link #ranked} goes by. */
  static PlanRemark estimates(Processor processor, Dims result, long inputs) {
    Dims shape = result.resolved(SizeValues.RECORDED);
    Isa isa = processor.isa();
    return PlanRemark.of(
        PlanRemark.Topic.ALGORITHM,
        "estimated cycles: direct %,.0f, winograd2 %,.0f, winograd4 %,.0f",
        cycles(Method.GENERATED, isa, shape, inputs),
        cycles(Method.WINOGRAD2, isa, shape, inputs),
        cycles(Method.WINOGRAD4, isa, shape, inputs));
  }

  /** Returns what remarks call a method. */
  static String name(Method method) {
    return method == Method.GENERATED ? "direct" : method.toString();
  }

  static Winograd form(Method method) {
    return method == Method.WINOGRAD2 ? Winograd.TILES_OF_2 : Winograd.TILES_OF_4;
  }

  private static double cycles(Method method, Isa isa, Dims shape, long inputs) {
    boolean direct = method == Method.GENERATED;
    double side = direct ? 1 : form(method).tile();
    double points = Math.pow(direct ? Winograd.WINDOW : form(method).points(), 2);
    double tiles =
        (double) (shape.get(0) * shape.range(2, shape.rank() - 2).product())
            * Math.ceil((double) shape.fromEnd(2) / side)
            * Math.ceil((double) shape.fromEnd(1) / side);
    double weightVectors = points * (double) (inputs * isa.vectors(shape.get(1)));
    double transforms =
        direct ? 0 : tiles * points * (double) (isa.vectors(inputs) + isa.vectors(shape.get(1)));
    // Prefetching hides most of the smaller of the two behind the larger.
    return Math.hypot(
            MATMUL * tiles * weightVectors, WEIGHT_BYTE * isa.vectorBytes() * weightVectors)
        + TRANSFORM * transforms;
  }
}
