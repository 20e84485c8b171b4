package dev.ingot.compiler.onnx.standard;

import dev.ingot.compiler.onnx.importer.Emitter;
import dev.ingot.compiler.onnx.importer.NodeContext;
import dev.ingot.compiler.onnx.importer.Operator;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.list.Lists;
import dev.ingot.ir.op.Attributes;
import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Conversion;
import dev.ingot.ir.op.Normalization;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.Pool;
import dev.ingot.ir.op.Reduce;
import dev.ingot.ir.op.Unary;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.TensorType;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BinaryOperator;
import java.util.stream.IntStream;

/** Operators that rescale elements by statistics. All compute in f32, whatever stash_type says. */
public final class NormalizationOperators {
  private static final float EPSILON = 1e-5f;

  public static final List<Operator> ALL =
      List.of(
          softmax("Softmax", Normalization.SOFTMAX),
          softmax("LogSoftmax", Normalization.LOG_SOFTMAX),
          Operator.of("Hardmax", NormalizationOperators::hardmax).attributes("axis"),
          Operator.of("MeanVarianceNormalization", NormalizationOperators::meanVariance)
              .attributes("axes across_channels normalize_variance"),
          Operator.ofMany("BatchNormalization", NormalizationOperators::batch)
              .inputs(5)
              .attributes("epsilon momentum spatial training_mode is_test"),
          Operator.ofMany("LayerNormalization", NormalizationOperators::layer)
              .inputs(3)
              .attributes("axis epsilon stash_type"),
          Operator.of("RMSNormalization", (node, ir) -> trailing(node, ir, Normalization.RMS_NORM))
              .inputs(2)
              .attributes("axis epsilon stash_type"),
          Operator.ofMany("SimplifiedLayerNormalization", NormalizationOperators::simplified)
              .inputs(2)
              .attributes("axis epsilon stash_type"),
          Operator.of("InstanceNormalization", NormalizationOperators::instance)
              .inputs(3)
              .attributes("epsilon"),
          Operator.of("GroupNormalization", NormalizationOperators::group)
              .inputs(3)
              .attributes("epsilon num_groups stash_type"),
          Operator.of("LpNormalization", NormalizationOperators::lp).attributes("axis p"),
          Operator.of("LRN", NormalizationOperators::lrn).attributes("alpha beta bias size"));

  private NormalizationOperators() {}

  private static Operator softmax(String name, Normalization op) {
    return Operator.of(
            name, (node, ir) -> softmax(ir, op, node.input(0), softmaxAxis(node), node.opset()))
        .attributes("axis");
  }

  private static int softmaxAxis(NodeContext node) {
    return node.axis(node.opset() < 13 ? 1 : -1);
  }

  public static Node softmax(Emitter ir, Normalization op, Node x, int axis, int opset) {
    OpCall call = OpCall.of(op).with(Attributes.AXIS, axis);
    return ir.reshape(ir.call(call, lines(ir, x, axis, opset)), x.type().shape());
  }

  /** Before opset 13, all axes from {@code axis} on count as one. */
  private static Node lines(Emitter ir, Node x, int axis, int opset) {
    return opset < 13 ? ir.flatten(x, axis) : x;
  }

  private static Node hardmax(NodeContext node, Emitter ir) {
    int axis = softmaxAxis(node);
    Node x = lines(ir, node.input(0), axis, node.opset());
    Node first = ir.call(ReductionOperators.argSort(axis, Dim.ONE, true), x);
    Node positions = ir.along(ir.iota(x.type().size(axis)), axis, x.type().rank());
    Node hot = ir.cast(ir.call(Binary.EQUAL, first, positions), x.type().element());
    return ir.reshape(hot, node.input(0).type().shape());
  }

  /** Before opset 9, two flags say what the axes say since. */
  private static Node meanVariance(NodeContext node, Emitter ir) {
    Node x = node.input(0);
    List<Long> usual =
        node.flag("across_channels", false) ? List.of(0L, 1L, 2L, 3L) : List.of(0L, 2L, 3L);
    List<Integer> axes = node.axes(node.integers("axes").orElse(usual), x.type().rank());
    Node mean = ir.reduce(Reduce.REDUCE_MEAN, x, axes);
    Node deviation = ir.call(Unary.SQRT, variance(ir, x, mean, axes));
    return node.flag("normalize_variance", true)
        ? ir.div(ir.sub(x, mean), ir.call(Binary.ADD, deviation, 1e-9))
        : ir.sub(x, mean);
  }

  private static List<Node> batch(NodeContext node, Emitter ir) {
    Node x = node.input(0, 1);
    if (!node.flag("training_mode", false)) {
      if (IntStream.range(1, node.outputCount()).anyMatch(node::hasOutput) && node.opset() < 14) {
        throw node.unsupported("in training mode before opset 14");
      }
      return List.of(standardize(node, ir, node.input(3), node.input(4)));
    }
    List<Integer> axes = Emitter.axesFrom(x, 0).stream().filter(axis -> axis != 1).toList();
    Node mean = ir.reduce(Reduce.REDUCE_MEAN, x, axes);
    Node batchMean = ir.flatten(mean, 0);
    Node batchVariance = ir.flatten(variance(ir, x, mean, axes), 0);
    float momentum = node.real("momentum", 0.9f);
    BinaryOperator<Node> update =
        (running, seen) ->
            ir.add(ir.call(Binary.MUL, running, momentum), ir.call(Binary.MUL, seen, 1 - momentum));
    return List.of(
        standardize(node, ir, batchMean, batchVariance),
        update.apply(node.input(3), batchMean),
        update.apply(node.input(4), batchVariance));
  }

  /** Keeps the work on {@code x} to one product and one sum, which can fold into weights. */
  private static Node standardize(NodeContext node, Emitter ir, Node mean, Node variance) {
    Node scale = ir.div(node.input(1), deviation(node, ir, variance));
    Node shift = ir.sub(node.input(2), ir.mul(mean, scale));
    Node x = node.input(0);
    // With spatial=0, which opset 9 dropped, the statistics are per element of a sample.
    return x.type().rank() == 1 || scale.type().rank() > 1
        ? ir.add(ir.mul(x, scale), shift)
        : perChannel(node, ir, x, scale, shift);
  }

  private static Node perChannel(NodeContext node, Emitter ir, Node x, Node scale, Node shift) {
    Dim channels = x.type().size(1);
    for (Node vector : List.of(scale, shift)) {
      Dim count = vector.type().elementCount();
      node.check(
          count.equals(channels) || !count.minus(channels).isConstant(),
          "expects a scale and a bias for each of " + channels + " channels, but has " + count);
    }
    int rank = x.type().rank();
    return ir.add(ir.mul(x, ir.along(scale, 1, rank)), ir.along(shift, 1, rank));
  }

  private static List<Node> layer(NodeContext node, Emitter ir) {
    Node y = trailing(node, ir, Normalization.LAYER_NORM);
    if (node.outputCount() == 1) {
      return List.of(y);
    }
    Node x = node.input(0);
    List<Integer> axes = Emitter.axesFrom(x, node.axis(-1));
    Node mean = ir.reduce(Reduce.REDUCE_MEAN, x, axes);
    return List.of(
        y, mean, ir.call(Unary.RECIPROCAL, deviation(node, ir, variance(ir, x, mean, axes))));
  }

  /** Normalises over all axes from {@code axis} on. The scale and the bias may broadcast. */
  private static Node trailing(NodeContext node, Emitter ir, Normalization op) {
    Node x = node.input(0);
    int axis = node.axis(-1);
    List<Node> affine =
        Lists.concat(List.of(node.input(1)), node.optionalInput(2).stream().toList());
    List<Node> operands = new ArrayList<>(List.of(ir.flatten(x, axis)));
    affine.stream()
        .takeWhile(factor -> spans(factor.type(), x.type(), axis))
        .forEachOrdered(factor -> operands.add(ir.flatten(factor, 0)));
    Node y = ir.reshape(ir.call(normalization(node, op), operands), x.type().shape());
    for (int i = operands.size() - 1; i < affine.size(); i++) {
      y = ir.call(i == 0 ? Binary.MUL : Binary.ADD, y, affine.get(i));
    }
    return y;
  }

  /** ONNX Runtime's name for an RMS norm, which it keeps in the standard's domain. */
  private static List<Node> simplified(NodeContext node, Emitter ir) {
    float epsilon = normalization(node, Normalization.RMS_NORM).get(Normalization.EPSILON);
    return List.of(
        trailing(node, ir, Normalization.RMS_NORM),
        inverseRms(ir, node.input(0), node.axis(-1), epsilon));
  }

  /** Returns the factor by which an RMS norm over the axes from {@code start} on multiplies. */
  public static Node inverseRms(Emitter ir, Node x, int start, float epsilon) {
    Node mean = ir.reduce(Reduce.REDUCE_MEAN, ir.mul(x, x), Emitter.axesFrom(x, start));
    return ir.call(Unary.RECIPROCAL, ir.call(Unary.SQRT, ir.call(Binary.ADD, mean, epsilon)));
  }

  /** Tells whether {@code factor} varies along all axes of {@code x} from one on, and no other. */
  private static boolean spans(TensorType factor, TensorType x, int start) {
    if (factor.rank() > x.rank()) {
      return false;
    }
    List<Dim> shape = Dim.toRank(factor.shape(), x.rank());
    return IntStream.range(0, x.rank())
        .allMatch(axis -> shape.get(axis).is(1) == (axis < start || x.size(axis).is(1)));
  }

  private static Node instance(NodeContext node, Emitter ir) {
    Node x = node.input(0, 2);
    Node y = ir.call(normalization(node, Normalization.LAYER_NORM), ir.flatten(x, 2));
    return perChannel(node, ir, ir.reshape(y, x.type().shape()), node.input(1), node.input(2));
  }

  /** Before opset 21, the scale and the bias have an element for each group. */
  private static Node group(NodeContext node, Emitter ir) {
    Node x = node.input(0, 2);
    Dim groups = Dim.of(node.positive("num_groups"));
    Node grouped = ir.reshape(x, 1, 2, List.of(groups, x.type().size(1).floorDiv(groups)));
    Node y = ir.call(normalization(node, Normalization.LAYER_NORM), ir.flatten(grouped, 2));
    List<Dim> shape = x.type().shape();
    return node.opset() < 21 && node.input(1).type().elementCount().equals(groups)
        ? ir.reshape(perChannel(node, ir, y, node.input(1), node.input(2)), shape)
        : perChannel(node, ir, ir.reshape(y, shape), node.input(1), node.input(2));
  }

  /** A line of zeros stays as it is. */
  private static Node lp(NodeContext node, Emitter ir) {
    Node x = node.input(0);
    List<Integer> axes = List.of(node.axis(-1));
    int p = node.integer("p", 2);
    node.check(p == 1 || p == 2, "expects p to be 1 or 2, but it is " + p);
    Node norm = p == 1 ? ReductionOperators.l1(ir, x, axes) : ReductionOperators.l2(ir, x, axes);
    return ir.div(
        x, ir.call(Conversion.WHERE, ir.call(Binary.EQUAL, norm, 0), Node.literal(1), norm));
  }

  /** Averages the squares with a pool that slides along the channels. */
  private static Node lrn(NodeContext node, Emitter ir) {
    Node x = node.input(0, 2);
    int size = node.positive("size");
    List<Dim> pads = Dim.listOf((size - 1) / 2, 0, size / 2, 0);
    OpCall pool =
        OpCall.of(Pool.AVG_POOL)
            .with(Pool.KERNEL, Dim.listOf(size, 1))
            .with(Attributes.PADS, pads)
            .with(Pool.COUNTED_PADS, pads);
    Node means = ir.call(pool, ir.unsqueeze(ir.flatten(ir.mul(x, x), 2), 1));
    Node scaled = ir.call(Binary.MUL, means, node.real("alpha", 1e-4f));
    Node base = ir.call(Binary.ADD, scaled, node.real("bias", 1));
    Node divisor = ir.call(Binary.POW, base, node.real("beta", 0.75f));
    return ir.div(x, ir.reshape(divisor, x.type().shape()));
  }

  private static OpCall normalization(NodeContext node, Normalization op) {
    return OpCall.of(op).with(Normalization.EPSILON, node.real("epsilon", EPSILON));
  }

  public static Node variance(Emitter ir, Node x, Node mean, List<Integer> axes) {
    Node centred = ir.sub(x, mean);
    return ir.reduce(Reduce.REDUCE_MEAN, ir.mul(centred, centred), axes);
  }

  private static Node deviation(NodeContext node, Emitter ir, Node variance) {
    return ir.call(Unary.SQRT, ir.call(Binary.ADD, variance, node.real("epsilon", EPSILON)));
  }
}
