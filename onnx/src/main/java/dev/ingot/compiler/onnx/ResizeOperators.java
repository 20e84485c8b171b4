package dev.ingot.compiler.onnx;

import dev.ingot.ir.graph.Node;
import dev.ingot.ir.list.Lists;
import dev.ingot.ir.op.Attributes;
import dev.ingot.ir.op.Conversion;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.Resize;
import dev.ingot.ir.type.Dim;
import dev.ingot.tensor.ElementType;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** Resampling. */
final class ResizeOperators {
  /** What {@code sizes} means when its ratios differ from axis to axis. */
  private enum AspectPolicy {
    STRETCH,
    NOT_LARGER,
    NOT_SMALLER
  }

  /**
   * What becomes of one axis.
   *
   * @param scale the factor in the coordinate formula, if it is a number
   * @param isRatio whether that factor is just the ratio of the new size to the old
   */
  private record Target(Dim size, Optional<Float> scale, boolean isRatio) {
    static Target unchanged(Dim size) {
      return new Target(size, Optional.of(1f), true);
    }
  }

  static final List<Operator> ALL =
      List.of(
          Operator.of("Resize", ResizeOperators::resize)
              .inputs(4)
              .constants(1, 2, 3)
              .attributes("mode coordinate_transformation_mode nearest_mode cubic_coeff_a")
              .attributes("exclude_outside extrapolation_value antialias")
              .attributes("axes keep_aspect_ratio_policy"),
          Operator.of("Upsample", ResizeOperators::upsample)
              .since(7)
              .inputs(2)
              .constants(1)
              .attributes("mode scales"));

  private ResizeOperators() {}

  /**
   * Upsample, and Resize in opset 10, have no choice of coordinates. Their nearest neighbour is the
   * one before where an axis grows, and the one after where it shrinks.
   */
  private static Node upsample(Use node, Emitter ir) {
    Node x = node.input(0);
    List<Fraction> scales =
        node.reals("scales")
            .map(given -> given.stream().flatMap(scale -> Fraction.of(scale).stream()).toList())
            .orElseGet(() -> node.fractions(1));
    List<Target> targets = byScales(node, x.type().shape(), scales);
    OpCall call =
        OpCall.of(Resize.RESIZE)
            .with(Resize.MODE, node.choice("mode", Resize.Interpolation.NEAREST))
            .with(Resize.COORDINATES, Resize.Coordinates.ASYMMETRIC);
    if (call.get(Resize.MODE) != Resize.Interpolation.NEAREST) {
      return resample(node, ir, call, x, targets);
    }
    List<Target> growing = new ArrayList<>();
    List<Target> shrinking = new ArrayList<>();
    for (int axis = 0; axis < targets.size(); axis++) {
      Target target = targets.get(axis);
      boolean shrinks = target.scale.filter(scale -> scale < 1).isPresent();
      shrinking.add(shrinks ? target : Target.unchanged(x.type().size(axis)));
      growing.add(shrinks ? Target.unchanged(target.size) : target);
    }
    Node shrunk =
        resample(node, ir, call.with(Resize.ROUNDING, Resize.Rounding.CEIL), x, shrinking);
    return resample(node, ir, call.with(Resize.ROUNDING, Resize.Rounding.FLOOR), shrunk, growing);
  }

  private static Node resize(Use node, Emitter ir) {
    if (node.opset() < 11) {
      return upsample(node, ir);
    }
    Node x = node.input(0);
    int rank = x.type().rank();
    List<Integer> axes =
        node.integers("axes").map(given -> node.axes(given, rank)).orElse(Emitter.axesFrom(x, 0));
    List<Dim> from = Lists.pick(x.type().shape(), axes);
    node.check(isGiven(node, 2) != isGiven(node, 3), "expects either scales or sizes");
    List<Target> chosen =
        isGiven(node, 2) ? byScales(node, from, node.fractions(2)) : bySizes(node, from);
    List<Target> targets =
        new ArrayList<>(x.type().shape().stream().map(Target::unchanged).toList());
    for (int i = 0; i < axes.size(); i++) {
      targets.set(axes.get(i), chosen.get(i));
    }
    return resample(node, ir, modes(node, axes), x, targets);
  }

  /** Opset 11 cannot leave these inputs out, so gives an empty tensor instead. */
  private static boolean isGiven(Use node, int input) {
    return node.optionalInput(input)
        .filter(given -> !given.type().elementCount().is(0))
        .isPresent();
  }

  /** Reads the attributes that have an effect in the node's mode. */
  private static OpCall modes(Use node, List<Integer> axes) {
    Resize.Interpolation mode = node.choice("mode", Resize.Interpolation.NEAREST);
    Resize.Coordinates coordinates =
        node.choice("coordinate_transformation_mode", Resize.Coordinates.HALF_PIXEL);
    OpCall call =
        OpCall.of(Resize.RESIZE).with(Resize.MODE, mode).with(Resize.COORDINATES, coordinates);
    call =
        mode == Resize.Interpolation.NEAREST
            ? call.with(
                Resize.ROUNDING, node.choice("nearest_mode", Resize.Rounding.ROUND_PREFER_FLOOR))
            : call.with(Resize.ANTIALIAS, node.flag("antialias", false))
                .with(Resize.EXCLUDE_OUTSIDE, node.flag("exclude_outside", false));
    if (mode == Resize.Interpolation.CUBIC) {
      call = call.with(Resize.CUBIC_COEFFICIENT, node.real("cubic_coeff_a", -0.75f));
    }
    return coordinates == Resize.Coordinates.TF_CROP_AND_RESIZE
        ? call.with(Resize.REGION, region(node, axes))
            .with(Resize.EXTRAPOLATION, node.real("extrapolation_value", 0))
        : call;
  }

  private static List<Float> region(Use node, List<Integer> axes) {
    int rank = node.input(0).type().rank();
    float[] given = node.constant(1).toFloatArray();
    node.check(given.length == 2 * axes.size(), "expects a roi of " + 2 * axes.size() + " numbers");
    List<Float> region = new ArrayList<>(Collections.nCopies(rank, 0f));
    region.addAll(Collections.nCopies(rank, 1f));
    for (int i = 0; i < axes.size(); i++) {
      region.set(axes.get(i), given[i]);
      region.set(axes.get(i) + rank, given[i + axes.size()]);
    }
    return region;
  }

  private static List<Target> byScales(Use node, List<Dim> from, List<Fraction> scales) {
    node.check(
        scales.size() == from.size(),
        "expects " + from.size() + " scales, but has " + scales.size());
    return IntStream.range(0, from.size())
        .mapToObj(i -> scaled(node, from.get(i), scales.get(i)))
        .toList();
  }

  private static Target scaled(Use node, Dim from, Fraction scale) {
    Fraction exact = Fraction.of(from).times(scale);
    if (!scale.isConstant()) {
      return new Target(exact.floor(), Optional.empty(), exact.isWhole());
    }
    float factor = (float) scale.value();
    node.check(factor > 0, "expects scales above zero, but has " + factor);
    Dim size = from.isConstant() ? Dim.of((long) ((float) from.value() * factor)) : exact.floor();
    return new Target(size, Optional.of(factor), exact.equals(Fraction.of(size)));
  }

  private static List<Target> bySizes(Use node, List<Dim> from) {
    List<Dim> sizes = node.sizes(3);
    node.check(sizes.size() == from.size(), "expects " + from.size() + " sizes, but has " + sizes);
    AspectPolicy policy = node.choice("keep_aspect_ratio_policy", AspectPolicy.STRETCH);
    if (policy == AspectPolicy.STRETCH) {
      return sizes.stream().map(size -> new Target(size, Optional.empty(), true)).toList();
    }
    List<Dim> all = Lists.concat(from, sizes);
    if (!all.stream().allMatch(Dim::isConstant)) {
      throw node.needsFixed("that keeps the aspect ratio of a symbolic size", all);
    }
    double scale =
        IntStream.range(0, from.size())
            .mapToDouble(i -> new Fraction(sizes.get(i), from.get(i)).value())
            .reduce(policy == AspectPolicy.NOT_LARGER ? Math::min : Math::max)
            .orElseThrow();
    return from.stream()
        .map(size -> Dim.of(Math.round(scale * (double) size.value())))
        .map(size -> new Target(size, Optional.of((float) scale), false))
        .toList();
  }

  private static Node resample(Use node, Emitter ir, OpCall modes, Node x, List<Target> targets) {
    List<Dim> shape = targets.stream().map(Target::size).toList();
    OpCall call = modes.with(Attributes.SHAPE, shape);
    if (!targets.stream().allMatch(Target::isRatio)) {
      List<Float> scales = targets.stream().flatMap(target -> target.scale.stream()).toList();
      if (scales.size() < targets.size()) {
        throw node.needsFixed(
            "by a scale that varies with a size", Lists.concat(shape, x.type().shape()));
      }
      call = call.with(Resize.SCALES, scales);
    } else if (shape.equals(x.type().shape()) && call.get(Resize.REGION).isEmpty()) {
      return x;
    }
    ElementType element = x.type().element();
    boolean nearest = call.get(Resize.MODE) == Resize.Interpolation.NEAREST;
    if (element == ElementType.I64 || element == ElementType.I32) {
      if (!nearest || !call.get(Resize.REGION).isEmpty()) {
        throw node.unsupported("that interpolates or crops " + element);
      }
      return pick(ir, call, x);
    }
    Node y = ir.call(call, ir.cast(x, ElementType.F32));
    return nearest || !element.isInteger()
        ? ir.cast(y, element)
        : ir.call(Conversion.QUANTIZE, y, Node.literal(1), ir.scalar(element, 0));
  }

  /** Floats cannot hold every integer, so this resizes each axis's indices and gathers by them. */
  private static Node pick(Emitter ir, OpCall call, Node x) {
    List<Dim> shape = call.get(Attributes.SHAPE);
    List<Float> scales = call.get(Resize.SCALES);
    Node y = x;
    for (int axis = 0; axis < shape.size(); axis++) {
      Dim size = x.type().size(axis);
      if (!shape.get(axis).equals(size) || (!scales.isEmpty() && scales.get(axis) != 1)) {
        Node indices =
            ir.reshape(ir.cast(ir.iota(size), ElementType.F32), List.of(size, Dim.ONE, Dim.ONE));
        Node resized = ir.call(Resize.alongAxis(call, x.type().shape(), axis, Dim.ONE), indices);
        Node sources =
            ir.reshape(ir.slice(resized, 2, Dim.ZERO, Dim.ONE), List.of(shape.get(axis)));
        y = ir.gather(y, ir.cast(sources, ElementType.I64), axis);
      }
    }
    return y;
  }
}
