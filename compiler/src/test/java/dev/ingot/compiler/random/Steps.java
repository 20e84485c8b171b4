package dev.ingot.compiler.random;

import static dev.ingot.ir.graph.Node.call;
import static dev.ingot.ir.graph.Node.literal;
import static dev.ingot.ir.op.Attributes.AXES;
import static dev.ingot.ir.op.Attributes.AXIS;
import static dev.ingot.ir.op.Attributes.DILATIONS;
import static dev.ingot.ir.op.Attributes.PADS;
import static dev.ingot.ir.op.Attributes.SHAPE;
import static dev.ingot.ir.op.Attributes.SIZE;
import static dev.ingot.ir.op.Attributes.STRIDES;
import static dev.ingot.ir.op.Binary.ADD;
import static dev.ingot.ir.op.Binary.DIV;
import static dev.ingot.ir.op.Binary.MUL;
import static dev.ingot.ir.op.Binary.SUB;

import dev.ingot.ir.graph.Node;
import dev.ingot.ir.list.Lists;
import dev.ingot.ir.op.Assembly;
import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Conversion;
import dev.ingot.ir.op.Convolution;
import dev.ingot.ir.op.Indexing;
import dev.ingot.ir.op.Matmul;
import dev.ingot.ir.op.Movement;
import dev.ingot.ir.op.Normalization;
import dev.ingot.ir.op.Op;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.Pool;
import dev.ingot.ir.op.Reduce;
import dev.ingot.ir.op.Resize;
import dev.ingot.ir.op.Sequence;
import dev.ingot.ir.op.Unary;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.TypeException;
import dev.ingot.ir.view.Permutation;
import dev.ingot.tensor.ElementType;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;

/** The ways in which a random graph grows. All are continuous, so rounding cannot flip a result. */
final class Steps {
  private final Sketch s;

  private Steps(Sketch sketch) {
    this.s = sketch;
  }

  /**
   * Returns the graph of a seed, with inputs for it. Every fourth may branch and loop, and every
   * fifth has other element types and computed sizes.
   */
  static Sketch grow(long seed) {
    Sketch sketch = new Sketch(seed);
    Steps steps = new Steps(sketch);
    List<UnaryOperator<Node>> common =
        List.of(
            steps::convolution,
            steps::linear,
            steps::unary,
            steps::binary,
            steps::binary,
            steps::transpose);
    List<UnaryOperator<Node>> rare =
        List.of(
            steps::matmul,
            steps::pool,
            steps::resize,
            steps::reduce,
            steps::normalize,
            steps::spelledOut,
            steps::reshape,
            steps::slice,
            steps::concat,
            steps::pad,
            steps::index,
            steps::attention,
            steps::quantized);
    UnaryOperator<Node> any = x -> sketch.pick(sketch.chance(0.65) ? common : rare).apply(x);
    Runnable inFloats =
        () ->
            sketch.attempt(
                () -> sketch.pick(sketch.chance(0.65) ? common : rare).apply(sketch.value()));
    Runnable plain = seed % 5 == 4 ? withTypesAndSizes(sketch, any, inFloats) : inFloats;
    Runnable step = seed % 4 == 3 ? new ControlSteps(sketch, plain)::step : plain;
    for (int left = sketch.between(2, 24); left > 0; left--) {
      step.run();
    }
    sketch.finish();
    return sketch;
  }

  private static Runnable withTypesAndSizes(Sketch s, UnaryOperator<Node> any, Runnable inFloats) {
    TypedSteps types = new TypedSteps(s, any);
    Runnable typed = () -> s.attempt(() -> types.step(s.value()));
    Runnable sized = new ComputedSizeSteps(s)::step;
    return () -> (s.chance(0.1) ? sized : s.chance(0.5) ? typed : inFloats).run();
  }

  private Node convolution(Node x) {
    int channels = size(x, 1);
    int groups = s.pick(1, 1, 1, channels, channels % 2 == 0 ? 2 : 1);
    int outputs = groups * (groups > 2 ? s.pick(1, 1, 2) : s.channels());
    boolean transposed = s.chance(0.2);
    List<Dim> kernel = s.listOf(x.type().rank() - 2, () -> Dim.of(s.pick(1, 1, 2, 3, 3)));
    int perGroup = channels / Math.max(groups, 1);
    List<Dim> shape =
        Lists.concat(
            transposed
                ? Dim.listOf(channels, outputs / Math.max(groups, 1))
                : Dim.listOf(outputs, perGroup),
            kernel);
    OpCall call =
        window(
                transposed ? Convolution.CONV_TRANSPOSE : Convolution.CONV,
                kernel.size(),
                transposed ? -1 : 0)
            .with(Convolution.GROUPS, groups);
    return weighted(call, x, shape, outputs, perGroup * Dim.product(kernel).value());
  }

  private Node linear(Node x) {
    int outputs = s.channels();
    return weighted(
        OpCall.of(Matmul.LINEAR), x, Dim.listOf(outputs, size(x, -1)), outputs, size(x, -1));
  }

  private Node weighted(OpCall call, Node x, List<Dim> shape, int outputs, long depth) {
    Node w = s.operand(shape, 0.9, 1.5 / Math.sqrt(depth + 1));
    return s.chance(0.5)
        ? call(call, x, w)
        : call(call, x, w, s.operand(Dim.listOf(outputs), 0.9, 1));
  }

  private OpCall window(Op op, int rank, int leastPad) {
    OpCall call = OpCall.of(op).with(STRIDES, s.listOf(rank, () -> s.pick(1, 1, 1, 2, 3)));
    call = s.chance(0.2) ? call.with(DILATIONS, s.listOf(rank, () -> s.pick(1, 2))) : call;
    return s.chance(0.6)
        ? call.with(PADS, s.listOf(2 * rank, () -> Dim.of(s.pick(leastPad, 0, 1, 1, 1, 2))))
        : call;
  }

  private Node unary(Node x) {
    return switch (s.between(0, 5)) {
      case 0 ->
          call(
              s.pick(
                  Unary.CLIP.with(-0.5f, 1),
                  Unary.CLIP.with(0.25f),
                  Unary.LEAKY_RELU.with(0.1f),
                  Unary.HARDSIGMOID.with(0.3f, 0.4f),
                  Unary.ELU.with(0.7f)),
              x);
      case 1 -> call(s.pick(Unary.SQRT, Unary.LOG, Unary.RECIPROCAL), positive(x));
      case 2 ->
          call(
              s.pick(
                  Unary.ABS,
                  Unary.NEG,
                  Unary.ERF,
                  Unary.SIN,
                  Unary.COS,
                  Unary.SOFTPLUS,
                  Unary.MISH),
              x);
      default ->
          call(
              s.pick(
                  Unary.RELU,
                  Unary.RELU,
                  Unary.SIGMOID,
                  Unary.TANH,
                  Unary.HARDSWISH,
                  Unary.SILU,
                  Unary.GELU,
                  Unary.GELU_TANH),
              x);
    };
  }

  private Node positive(Node x) {
    return call(ADD, call(s.pick(Unary.ABS, Unary.SIGMOID), x), literal(0.5f));
  }

  private Node binary(Node x) {
    Node other = s.chance(0.2) ? literal(s.pick(0f, 1f, -1f, 0.5f, 3f)) : s.partner(x);
    if (other.type().rank() > 1 && s.chance(0.15)) {
      List<Integer> perm = s.permutation(other.type().rank());
      Node stored =
          s.operand(
              Lists.pick(other.type().shape(), Permutation.of(perm).inverse().toList()), 0.1, 1);
      other = call(OpCall.transpose(perm), stored);
    }
    Binary op = s.pick(ADD, ADD, ADD, SUB, MUL, MUL, DIV, Binary.MAX, Binary.MIN, Binary.PRELU);
    boolean reversed = s.chance(0.35);
    Node right = reversed ? x : other;
    return call(op, reversed ? other : x, op == DIV ? positive(right) : right);
  }

  private Node spelledOut(Node x) {
    float nearly = s.pick(1f, 1f, 1f, 1.1f);
    return switch (s.between(0, 3)) {
      case 0 -> call(MUL, x, call(Unary.SIGMOID, x));
      case 1 ->
          call(
              DIV,
              call(MUL, x, call(Unary.CLIP.with(0, 6 * nearly), call(ADD, x, literal(3)))),
              literal(6));
      case 2 ->
          call(
              MUL,
              call(MUL, x, literal(0.5f * nearly)),
              call(ADD, literal(1), call(Unary.ERF, call(DIV, x, literal(1.4142135f)))));
      default -> {
        OpCall mean = OpCall.of(Reduce.REDUCE_MEAN).with(AXES, List.of(s.pick(-1, -1, 0)));
        Node centred = s.chance(0.7) ? call(SUB, x, call(mean, x)) : x;
        yield call(
            DIV,
            centred,
            call(
                Unary.SQRT,
                call(ADD, call(mean, call(Binary.POW, centred, literal(2))), literal(0.25f))));
      }
    };
  }

  private Node transpose(Node x) {
    return call(OpCall.transpose(s.permutation(x.type().rank())), x);
  }

  private Node matmul(Node x) {
    List<Dim> batch =
        Lists.dropLast(x.type().shape(), Math.min(2, x.type().rank())).stream()
            .map(size -> s.chance(0.3) ? Dim.ONE : size)
            .toList();
    List<Dim> leading = Lists.from(batch, s.between(0, batch.size()));
    boolean transposed = s.chance(0.4);
    List<Dim> matrix =
        transposed ? Dim.listOf(s.channels(), size(x, -1)) : Dim.listOf(size(x, -1), s.channels());
    Node y = s.operand(Lists.concat(leading, matrix), 0.5, 1.5 / Math.sqrt(size(x, -1) + 1));
    return call(Matmul.MATMUL, x, transposed ? swapped(y) : y);
  }

  private Node attention(Node x) {
    Dim width = Dim.of(s.pick(2, 4, 8));
    List<Dim> heads =
        Lists.concat(
            x.type().shape().subList(0, Math.max(x.type().rank() - 1, 0)),
            List.of(Dim.of(2), width));
    List<Dim> shape = List.of(width.times(2), Dim.of(size(x, -1)));
    List<Integer> split = new ArrayList<>(Lists.range(0, heads.size()));
    split.add(Math.max(heads.size() - 3, 0), split.remove(heads.size() - 2));
    List<Node> qkv =
        s.listOf(
            3,
            () ->
                call(
                    OpCall.transpose(split),
                    call(
                        OpCall.reshape(heads),
                        weighted(
                            OpCall.of(Matmul.LINEAR),
                            x,
                            shape,
                            2 * (int) width.value(),
                            4L * size(x, -1)))));
    Node scores = call(Matmul.MATMUL, qkv.get(0), swapped(qkv.get(1)));
    scores = s.chance(0.7) ? call(s.pick(MUL, DIV), scores, literal(0.9f)) : scores;
    scores =
        s.chance(0.2)
            ? call(
                Conversion.WHERE,
                s.exact(ElementType.BOOL, s.partner(scores).type().shape()),
                literal(-Float.MAX_VALUE),
                scores)
            : scores;
    scores = s.chance(0.5) ? call(ADD, scores, s.partner(scores)) : scores;
    return call(
        Matmul.MATMUL, call(OpCall.of(Normalization.SOFTMAX).with(AXIS, -1), scores), qkv.get(2));
  }

  private Node quantized(Node x) {
    Node bytes =
        dequantized(
            s.exact(s.pick(ElementType.U8, ElementType.I8), x.type().shape()), List.of(), 0.005);
    int outputs = s.channels();
    boolean convolves = x.type().rank() > 2 && s.chance(0.6);
    List<Dim> kernel = s.listOf(convolves ? x.type().rank() - 2 : 0, () -> Dim.of(s.pick(1, 3)));
    List<Dim> shape = Lists.concat(Dim.listOf(outputs, size(x, convolves ? 1 : -1)), kernel);
    List<Dim> perOutput =
        Lists.concat(Dim.listOf(outputs), s.listOf(shape.size() - 1, () -> Dim.ONE));
    Node stored =
        s.integers(
            s.pick(ElementType.I8, ElementType.I8, ElementType.U8),
            shape.stream().mapToLong(Dim::value).toArray());
    Node w = dequantized(stored, s.chance(0.5) ? perOutput : List.of(), 0.002);
    return call(
        convolves ? window(Convolution.CONV, kernel.size(), 0) : OpCall.of(Matmul.LINEAR),
        bytes,
        w);
  }

  private Node dequantized(Node x, List<Dim> shape, double limit) {
    long[] sizes = shape.stream().mapToLong(Dim::value).toArray();
    Node zero = s.integers(x.type().element(), s.chance(0.3) ? sizes : new long[0]);
    return call(Conversion.DEQUANTIZE, x, s.operand(shape, 0.8, limit), zero);
  }

  private Node pool(Node x) {
    int rank = x.type().rank() - 2;
    OpCall call =
        window(s.pick(Pool.values()), rank, 0)
            .with(Pool.KERNEL, s.listOf(rank, () -> Dim.of(s.between(2, 3))));
    List<Dim> counted = call.get(PADS).stream().map(pad -> s.chance(0.7) ? pad : Dim.ZERO).toList();
    return call(
        call.op() == Pool.AVG_POOL && s.chance(0.5) ? call.with(Pool.COUNTED_PADS, counted) : call,
        x);
  }

  private Node resize(Node x) {
    List<Dim> shape = new ArrayList<>(x.type().shape());
    for (int axis = s.pick(2, 2, 2, 0); axis < shape.size(); axis++) {
      shape.set(
          axis,
          s.pick(shape.get(axis).times(2), shape.get(axis).times(2), Dim.of(s.between(1, 8))));
    }
    OpCall call =
        OpCall.of(Resize.RESIZE)
            .with(SHAPE, shape)
            .with(Resize.MODE, s.pick(Resize.Interpolation.values()));
    return call(
        call.with(Resize.COORDINATES, s.pick(Resize.Coordinates.values()))
            .with(Resize.ROUNDING, s.pick(Resize.Rounding.values())),
        x);
  }

  private Node reduce(Node x) {
    List<Integer> axes =
        s.chance(0.4)
            ? Lists.from(Lists.range(0, x.type().rank()), Math.min(2, x.type().rank()))
            : s.listOf(s.between(1, 2), () -> axis(x));
    return call(
        OpCall.of(
                s.pick(
                    Reduce.REDUCE_MEAN,
                    Reduce.REDUCE_MEAN,
                    Reduce.REDUCE_SUM,
                    Reduce.REDUCE_MAX,
                    Reduce.REDUCE_MIN))
            .with(AXES, axes),
        x);
  }

  private Node normalize(Node x) {
    return s.chance(0.5)
        ? call(
            OpCall.of(s.pick(Normalization.SOFTMAX, Normalization.LOG_SOFTMAX)).with(AXIS, axis(x)),
            x)
        : call(
            OpCall.of(s.pick(Normalization.LAYER_NORM, Normalization.RMS_NORM))
                .with(Normalization.EPSILON, 0.25f),
            x);
  }

  private Node reshape(Node x) {
    List<Dim> shape = new ArrayList<>(x.type().shape());
    int axis = s.between(0, shape.size());
    if (axis + 1 < shape.size() && s.chance(0.5)) {
      shape.set(axis, shape.get(axis).times(shape.remove(axis + 1)));
    } else if (axis < shape.size() && shape.get(axis).dividedExactly(Dim.of(2)).isPresent()) {
      shape.set(axis, shape.get(axis).floorDiv(2));
      shape.add(axis + s.between(0, 1), Dim.of(2));
    } else if (!shape.remove(Dim.ONE)) {
      shape.add(axis, Dim.ONE);
    }
    Node reshaped = call(OpCall.reshape(shape), x);
    if (s.chance(0.3)) {
      return reshape(s.chance(0.5) ? transpose(reshaped) : reshaped);
    }
    return s.chance(0.2)
        ? call(
            OpCall.of(Movement.EXPAND)
                .with(SHAPE, shape.stream().map(size -> size.is(1) ? Dim.of(2) : size).toList()),
            reshaped)
        : reshaped;
  }

  private Node slice(Node x) {
    int axis = axis(x);
    int length = size(x, axis);
    int step = s.pick(1, 1, 1, 2, -1);
    int size = s.between(s.chance(0.05) ? 0 : 1, length / Math.abs(step));
    int start = step > 0 ? s.between(0, length - size * step) : length - 1;
    return call(
        OpCall.of(Movement.SLICE)
            .with(AXIS, axis)
            .with(Movement.START, Dim.of(start))
            .with(SIZE, Dim.of(size))
            .with(Movement.STEP, step),
        x);
  }

  private Node concat(Node x) {
    int axis = s.pick(1, axis(x));
    return call(
        OpCall.of(Assembly.CONCAT).with(AXIS, axis),
        s.listOf(s.between(1, 3), () -> s.pick(x, s.value(), unary(x), slice(x))));
  }

  private Node pad(Node x) {
    int rank = x.type().rank();
    boolean spatial = s.chance(0.7);
    List<Dim> pads = new ArrayList<>();
    for (int i = 0; i < 2 * rank; i++) {
      pads.add(Dim.of(spatial && i % rank < 2 ? 0 : s.between(0, 2)));
    }
    OpCall call =
        OpCall.of(Assembly.PAD)
            .with(PADS, pads)
            .with(
                Assembly.MODE,
                s.chance(0.7) ? Assembly.Mode.CONSTANT : s.pick(Assembly.Mode.values()));
    Node padded = s.chance(0.3) ? call(call, x, literal(s.pick(0f, 1f))) : call(call, x);
    return s.chance(0.5) ? convolution(padded) : padded;
  }

  private Node index(Node x) {
    return switch (s.between(0, 2)) {
      case 0 ->
          call(
              OpCall.of(Indexing.GATHER).with(AXIS, axis(x)),
              x,
              s.integers(ElementType.I64, s.pick(new long[0], new long[] {3}, new long[] {2, 2})));
      case 1 -> call(OpCall.of(Sequence.CUM_SUM).with(AXIS, axis(x)), x);
      default ->
          call(
              Conversion.WHERE,
              s.exact(ElementType.BOOL, s.partner(x).type().shape()),
              x,
              s.partner(x));
    };
  }

  private static Node swapped(Node x) {
    size(x, -2);
    return call(OpCall.transpose(Permutation.swapLast(x.type().rank()).toList()), x);
  }

  private int axis(Node x) {
    return s.between(0, x.type().rank() - 1);
  }

  /** Returns a size that is a number. If there is none, the step does not fit. */
  private static int size(Node x, int axis) {
    if (axis < -x.type().rank() || axis >= x.type().rank()) {
      throw new TypeException("no such axis");
    }
    return (int) x.type().size(axis).value();
  }
}
