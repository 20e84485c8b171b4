package dev.ingot.compiler.onnx.standard;

import dev.ingot.compiler.onnx.importer.Emitter;
import dev.ingot.compiler.onnx.importer.NodeContext;
import dev.ingot.compiler.onnx.importer.Operator;
import dev.ingot.compiler.onnx.shape.Fraction;
import dev.ingot.compiler.onnx.shape.ShapeFolder;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.list.Lists;
import dev.ingot.ir.op.Assembly;
import dev.ingot.ir.op.Attributes;
import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Conversion;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.Resize;
import dev.ingot.ir.op.Sampling;
import dev.ingot.ir.type.Dim;
import dev.ingot.tensor.ElementType;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Resize, and Upsample, which it replaced. */
public final class ResizeOperators {
  /** What {@code sizes} means when its ratios differ from axis to axis. */
  private enum AspectPolicy {
    STRETCH,
    NOT_LARGER,
    NOT_SMALLER
  }

  /**
   * What becomes of one axis.
   *
   * @param scale the factor in the coordinate formula, as a scalar
   * @param isRatio whether that factor is known to be just the ratio of the new size to the old
   */
  private record TargetSize(Dim size, Node scale, boolean isRatio) {
    static TargetSize unchanged(Dim size) {
      return new TargetSize(size, Node.literal(1), true);
    }
  }

  public static final List<Operator> ALL =
      List.of(
          Operator.of("Resize", ResizeOperators::resize)
              .inputs(4)
              .attributes("mode coordinate_transformation_mode nearest_mode cubic_coeff_a")
              .attributes("exclude_outside extrapolation_value antialias")
              .attributes("axes keep_aspect_ratio_policy"),
          Operator.of("Upsample", ResizeOperators::upsample)
              .since(7)
              .inputs(2)
              .attributes("mode scales"));

  private ResizeOperators() {}

  /**
   * Upsample, and Resize in opset 10, have no choice of coordinates. Their nearest neighbour is the
   * one before where an axis grows, and the one after where it shrinks.
   */
  private static Node upsample(NodeContext node, Emitter ir) {
    Node x = node.input(0);
    List<Node> scales =
        node.reals("scales")
            .map(given -> given.stream().map(Node::literal).toList())
            .orElseGet(() -> scalars(node, ir, 1));
    List<TargetSize> targets = byScales(node, ir, x.type().shape(), scales);
    OpCall call =
        OpCall.of(Resize.RESIZE)
            .with(Resize.MODE, node.choice("mode", Resize.Interpolation.NEAREST))
            .with(Resize.COORDINATES, Resize.Coordinates.ASYMMETRIC);
    if (call.get(Resize.MODE) != Resize.Interpolation.NEAREST) {
      return resample(node, ir, call, x, targets, List.of());
    }
    List<TargetSize> growing = new ArrayList<>();
    List<TargetSize> shrinking = new ArrayList<>();
    for (int axis = 0; axis < targets.size(); axis++) {
      TargetSize target = targets.get(axis);
      Dim from = x.type().size(axis);
      Optional<Float> scale = number(ir, target.scale);
      if (scale.isPresent() || target.isRatio) {
        boolean shrinks = scale.filter(factor -> factor < 1).isPresent();
        shrinking.add(shrinks ? target : TargetSize.unchanged(from));
        growing.add(shrinks ? TargetSize.unchanged(target.size) : target);
      } else {
        shrinking.add(
            new TargetSize(from.min(target.size), ir.call(Binary.MIN, target.scale, 1), false));
        growing.add(new TargetSize(target.size, ir.call(Binary.MAX, target.scale, 1), false));
      }
    }
    OpCall after = call.with(Resize.ROUNDING, Resize.Rounding.CEIL);
    OpCall before = call.with(Resize.ROUNDING, Resize.Rounding.FLOOR);
    Node shrunk = resample(node, ir, after, x, shrinking, List.of());
    return resample(node, ir, before, shrunk, growing, List.of());
  }

  private static Node resize(NodeContext node, Emitter ir) {
    if (node.opset() < 11) {
      return upsample(node, ir);
    }
    Node x = node.input(0);
    int rank = x.type().rank();
    List<Integer> axes =
        node.integers("axes").map(given -> node.axes(given, rank)).orElse(Emitter.axesFrom(x, 0));
    List<Dim> from = Lists.pick(x.type().shape(), axes);
    node.check(isGiven(node, 2) != isGiven(node, 3), "expects either scales or sizes");
    List<TargetSize> chosen =
        isGiven(node, 2) ? byScales(node, ir, from, scalars(node, ir, 2)) : bySizes(node, ir, from);
    List<TargetSize> targets =
        new ArrayList<>(x.type().shape().stream().map(TargetSize::unchanged).toList());
    for (int i = 0; i < axes.size(); i++) {
      targets.set(axes.get(i), chosen.get(i));
    }
    OpCall modes = modes(node);
    boolean crops = modes.get(Resize.COORDINATES) == Resize.Coordinates.TF_CROP_AND_RESIZE;
    return resample(node, ir, modes, x, targets, crops ? region(node, ir, axes) : List.of());
  }

  /** Opset 11 cannot leave these inputs out, so gives an empty tensor instead. */
  private static boolean isGiven(NodeContext node, int input) {
    return node.optionalInput(input)
        .filter(given -> !given.type().elementCount().is(0))
        .isPresent();
  }

  /** Reads the attributes that have an effect in the node's mode. */
  private static OpCall modes(NodeContext node) {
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
        ? call.with(Resize.EXTRAPOLATION, node.real("extrapolation_value", 0))
        : call;
  }

  private static List<Node> region(NodeContext node, Emitter ir, List<Integer> axes) {
    int rank = node.input(0).type().rank();
    List<Node> given = scalars(node, ir, 1);
    node.check(given.size() == 2 * axes.size(), "expects a roi of " + 2 * axes.size() + " numbers");
    List<Node> region = new ArrayList<>(Collections.nCopies(rank, Node.literal(0)));
    region.addAll(Collections.nCopies(rank, Node.literal(1)));
    for (int i = 0; i < axes.size(); i++) {
      region.set(axes.get(i), given.get(i));
      region.set(axes.get(i) + rank, given.get(i + axes.size()));
    }
    return region;
  }

  /**
   * Returns the elements of a vector of floats. Those of a known part of a concatenation are known.
   */
  private static List<Node> scalars(NodeContext node, Emitter ir, int input) {
    Node vector = node.input(input);
    node.check(
        ShapeFolder.isSmall(vector), "expects a few numbers, but " + NodeContext.describe(vector));
    List<Node> scalars = new ArrayList<>();
    for (Node part : vector.is(Assembly.CONCAT) ? vector.operands() : List.of(vector)) {
      Node line = ir.flatten(ir.cast(part, ElementType.F32), 0);
      for (long i = 0; i < line.type().size(0).value(); i++) {
        scalars.add(ir.reshape(ir.slice(line, 0, Dim.of(i), Dim.ONE), List.of()));
      }
    }
    return scalars;
  }

  private static Optional<Float> number(Emitter ir, Node scalar) {
    return ir.known().constant(scalar).map(value -> (float) value.getDouble(0));
  }

  /** Returns the values of scalars, if they are all numbers. */
  private static Optional<List<Float>> numbers(Emitter ir, List<Node> scalars) {
    return Optional.of(scalars.stream().flatMap(scalar -> number(ir, scalar).stream()).toList())
        .filter(numbers -> numbers.size() == scalars.size());
  }

  private static List<TargetSize> byScales(
      NodeContext node, Emitter ir, List<Dim> from, List<Node> scales) {
    node.check(
        scales.size() == from.size(),
        "expects " + from.size() + " scales, but has " + scales.size());
    return IntStream.range(0, from.size())
        .mapToObj(i -> scaled(node, ir, from.get(i), scales.get(i)))
        .toList();
  }

  private static TargetSize scaled(NodeContext node, Emitter ir, Dim from, Node scale) {
    Optional<Float> factor = number(ir, scale);
    node.check(factor.orElse(1f) > 0, "expects scales above zero, but has " + factor.orElse(1f));
    Optional<Fraction> exact =
        ir.known().elements(scale).map(known -> Fraction.of(from).times(known.get(0)));
    if (exact.isEmpty() || (factor.isEmpty() && !exact.get().isWhole())) {
      return new TargetSize(ir.computedSize(ir.call(Binary.MUL, scale, from)), scale, false);
    }
    Dim size =
        from.isConstant() && factor.isPresent()
            ? Dim.of((long) ((float) from.value() * factor.get()))
            : exact.get().floor();
    return new TargetSize(size, scale, exact.get().equals(Fraction.of(size)));
  }

  private static List<TargetSize> bySizes(NodeContext node, Emitter ir, List<Dim> from) {
    List<Dim> sizes = ir.computed().sizes(node, 3);
    node.check(sizes.size() == from.size(), "expects " + from.size() + " sizes, but has " + sizes);
    List<TargetSize> stretched = new ArrayList<>();
    for (int i = 0; i < sizes.size(); i++) {
      Node ratio = ir.call(Binary.DIV, ir.scalar(ElementType.F32, sizes.get(i)), from.get(i));
      stretched.add(new TargetSize(sizes.get(i), ratio, true));
    }
    AspectPolicy policy = node.choice("keep_aspect_ratio_policy", AspectPolicy.STRETCH);
    if (policy == AspectPolicy.STRETCH || stretched.isEmpty()) {
      return stretched;
    }
    Binary choice = policy == AspectPolicy.NOT_LARGER ? Binary.MIN : Binary.MAX;
    Node scale =
        stretched.stream()
            .map(TargetSize::scale)
            .reduce((a, b) -> ir.call(choice, a, b))
            .orElseThrow();
    return from.stream()
        .map(size -> ir.computedSize(ir.call(Binary.ADD, ir.call(Binary.MUL, scale, size), 0.5)))
        .map(size -> new TargetSize(size, scale, false))
        .toList();
  }

  private static Node resample(
      NodeContext node,
      Emitter ir,
      OpCall modes,
      Node x,
      List<TargetSize> targets,
      List<Node> region) {
    List<Dim> shape = targets.stream().map(TargetSize::size).toList();
    boolean byRatios = targets.stream().allMatch(TargetSize::isRatio);
    if (byRatios && shape.equals(x.type().shape()) && region.isEmpty()) {
      return x;
    }
    OpCall call = modes.with(Attributes.SHAPE, shape);
    List<Node> scales = targets.stream().map(TargetSize::scale).toList();
    Optional<List<Float>> fixedScales = numbers(ir, byRatios ? List.of() : scales);
    Optional<List<Float>> fixedRegion = numbers(ir, region);
    if (fixedScales.isPresent() && fixedRegion.isPresent()) {
      return apply(
          node,
          ir,
          call.with(Resize.SCALES, fixedScales.get()).with(Resize.REGION, fixedRegion.get()),
          x,
          List.of());
    }
    List<Node> vectors =
        Stream.of(scales, region)
            .filter(scalars -> !scalars.isEmpty())
            .map(
                scalars -> ir.concat(scalars.stream().map(one -> ir.unsqueeze(one, 0)).toList(), 0))
            .toList();
    return apply(node, ir, new OpCall(Sampling.RESIZE_BY, call.attributes()), x, vectors);
  }

  /** Resizes {@code x} of any element type. */
  private static Node apply(NodeContext node, Emitter ir, OpCall call, Node x, List<Node> vectors) {
    ElementType element = x.type().element();
    boolean nearest = call.get(Resize.MODE) == Resize.Interpolation.NEAREST;
    if (element.isInteger() && element.bytes() >= Integer.BYTES) {
      if (!nearest || !call.get(Resize.REGION).isEmpty() || !vectors.isEmpty()) {
        throw node.unsupported("that interpolates, crops or takes computed scales for " + element);
      }
      return pick(ir, call, x);
    }
    Node y = ir.call(call, Lists.concat(List.of(ir.floats(x)), vectors));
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
