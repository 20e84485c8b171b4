package dev.ingot.compiler.onnx.importer;

import dev.ingot.compiler.onnx.proto.DataType;
import dev.ingot.compiler.onnx.shape.KnownValues;
import dev.ingot.compiler.onnx.shape.ShapeFolder;
import dev.ingot.compiler.onnx.shape.SizeAlgebra;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.list.Lists;
import dev.ingot.ir.op.Assembly;
import dev.ingot.ir.op.Attributes;
import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Conversion;
import dev.ingot.ir.op.Convolution;
import dev.ingot.ir.op.Indexing;
import dev.ingot.ir.op.Movement;
import dev.ingot.ir.op.Op;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.Pool;
import dev.ingot.ir.op.Reduce;
import dev.ingot.ir.op.Sequence;
import dev.ingot.ir.op.Unary;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.TensorType;
import dev.ingot.ir.view.Permutation;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.UnsupportedException;
import dev.ingot.tensor.limit.Limits;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * Makes the nodes that lowerings ask for. A method whose op would change nothing returns its
 * operand, and shape arithmetic is folded on the spot.
 */
public final class Emitter {

  private final KnownValues known = new KnownValues();
  private final SizeAlgebra algebra = new SizeAlgebra();
  private final ShapeFolder folder = new ShapeFolder(known, algebra);
  private final Set<String> notices = new LinkedHashSet<>();

  private final DataSymbols symbols = new DataSymbols(this, known);
  private final ComputedSizes computed = new ComputedSizes(this);
  private final Broadcasting broadcasting;
  private final SliceBounds sliceBounds;
  private final RankCases rankCases;
  private final InvalidBranches invalidBranches;

  private int calls;

  /** Takes what outlasts one attempt to import a model. */
  Emitter(
      Broadcasting broadcasting,
      SliceBounds sliceBounds,
      RankCases rankCases,
      InvalidBranches invalidBranches) {
    this.invalidBranches = invalidBranches;
    this.broadcasting = broadcasting;
    this.sliceBounds = sliceBounds;
    this.rankCases = rankCases;
  }

  public static void checkRank(int rank) {
    if (rank > Tensor.MAX_RANK) {
      throw new UnsupportedException(
          "a rank of " + rank + " is not supported; the highest is " + Tensor.MAX_RANK);
    }
  }

  public KnownValues known() {
    return known;
  }

  public SizeAlgebra algebra() {
    return algebra;
  }

  ShapeFolder folder() {
    return folder;
  }

  public DataSymbols symbols() {
    return symbols;
  }

  public ComputedSizes computed() {
    return computed;
  }

  public Broadcasting broadcasting() {
    return broadcasting;
  }

  public SliceBounds sliceBounds() {
    return sliceBounds;
  }

  public RankCases rankCases() {
    return rankCases;
  }

  public InvalidBranches invalidBranches() {
    return invalidBranches;
  }

  /** Returns how many nodes have been made. */
  int calls() {
    return calls;
  }

  /**
   * Returns a number that the model computes as a size, which is a new symbol if data decides it.
   */
  public Dim computedSize(Node value) {
    Node count = cast(reshape(value, List.of()), ElementType.I64);
    return computed.known(count).orElseGet(() -> symbols.define(count));
  }

  List<String> notices() {
    return List.copyOf(notices);
  }

  /** Tells the user something about the model, once however often it is called. */
  public void notice(String text) {
    notices.add(text);
  }

  /** Returns the type in which elements of one of ONNX's types are computed. */
  public ElementType element(DataType type) {
    return type.element().isHalf() ? ElementType.F32 : type.element();
  }

  public Node scalar(ElementType element, double value) {
    Tensor tensor = Tensor.zeros(element);
    tensor.setDouble(0, value);
    return Node.constant(tensor);
  }

  public Node scalar(ElementType element, Dim value) {
    return folder.tensorOf(TensorType.of(element), List.of(value));
  }

  public Node vector(List<Dim> sizes) {
    return folder.tensorOf(TensorType.of(ElementType.I64, sizes.size()), sizes);
  }

  public Node call(Op op, Node... operands) {
    return call(OpCall.of(op), operands);
  }

  public Node call(OpCall call, Node... operands) {
    return call(call, List.of(operands));
  }

  public Node call(OpCall call, List<Node> operands) {
    if (++calls > Limits.GRAPH_NODES) {
      throw new IngotException("the model becomes more than " + Limits.GRAPH_NODES + " IR nodes");
    }
    Node node = Node.call(call, broadcasting.stretch(call.op(), operands, this));
    broadcasting.observe(node);
    sliceBounds.observe(node);
    if (call.op() instanceof Convolution || call.op() instanceof Pool) {
      node.requirements().forEach(algebra::assume);
    }
    return folder.fold(node);
  }

  /** Applies {@code op} to {@code x} and a number of its type. */
  public Node call(Binary op, Node x, double number) {
    boolean changesNothing =
        switch (op) {
          case ADD, SUB -> number == 0;
          case MUL, DIV, POW -> number == 1;
          default -> false;
        };
    return changesNothing ? x : call(op, x, scalar(x.type().element(), number));
  }

  /** Applies {@code op} to {@code x} and a size. */
  public Node call(Binary op, Node x, Dim size) {
    return size.is(0) || size.is(1)
        ? call(op, x, (double) size.value())
        : call(op, x, scalar(x.type().element(), size));
  }

  public Node add(Node a, Node b) {
    return call(Binary.ADD, a, b);
  }

  public Node sub(Node a, Node b) {
    return call(Binary.SUB, a, b);
  }

  public Node mul(Node a, Node b) {
    return call(Binary.MUL, a, b);
  }

  public Node div(Node a, Node b) {
    return call(Binary.DIV, a, b);
  }

  /** Keeps {@code x} where {@code condition} holds, and puts a number everywhere else. */
  public Node keepWhere(Node condition, Node x, double otherwise) {
    return call(Conversion.WHERE, condition, x, scalar(x.type().element(), otherwise));
  }

  public Node cast(Node x, ElementType element) {
    return x.type().element() == element
        ? x
        : call(OpCall.of(Conversion.CAST).with(Attributes.TYPE, element), x);
  }

  /** Returns floats as they are, and anything else as {@code f32}. */
  public Node floats(Node x) {
    return x.type().element().isFloat() ? x : cast(x, ElementType.F32);
  }

  /**
   * Converts as ONNX's Cast does. A 16-bit float is rounded to, and then held as an {@code f32}.
   */
  public OnnxValue.Single convert(OnnxValue.Single from, ElementType type) {
    Node x = from.node();
    if (!type.isHalf() || from.declared() == type) {
      return new OnnxValue.Single(type.isHalf() ? x : cast(x, type), type);
    }
    // Through an f32, an f64 would be rounded twice.
    Node rounded =
        x.type().element() == ElementType.F64
            ? cast(cast(x, type), ElementType.F32)
            : call(
                type == ElementType.F16 ? Unary.ROUND_F16 : Unary.ROUND_BF16,
                cast(x, ElementType.F32));
    return new OnnxValue.Single(rounded, type);
  }

  public Node iota(Dim size) {
    return call(OpCall.of(Sequence.IOTA).with(Attributes.SIZE, size));
  }

  public Node reshape(Node x, List<Dim> shape) {
    checkRank(shape.size());
    if (x.type().shape().equals(shape)) {
      return x;
    }
    Node reshaped = call(OpCall.reshape(shape), x);
    return reshaped.type().equals(x.type()) ? x : reshaped;
  }

  /** Puts {@code sizes} in place of the axes from {@code start} up to {@code end}. */
  public Node reshape(Node x, int start, int end, List<Dim> sizes) {
    List<Dim> shape = x.type().shape();
    return reshape(
        x, Lists.concat(Lists.concat(shape.subList(0, start), sizes), Lists.from(shape, end)));
  }

  /** Merges the axes from {@code start} on into one. */
  public Node flatten(Node x, int start) {
    Dim merged = Dim.product(Lists.from(x.type().shape(), start));
    return reshape(x, start, x.type().rank(), List.of(merged));
  }

  public Node unsqueeze(Node x, int axis) {
    return reshape(x, axis, axis, List.of(Dim.ONE));
  }

  public Node squeeze(Node x, Collection<Integer> axes) {
    return reshape(
        x,
        IntStream.range(0, x.type().rank())
            .filter(axis -> !axes.contains(axis))
            .mapToObj(x.type()::size)
            .toList());
  }

  /** Reshapes a vector so that it broadcasts along {@code axis} of a tensor of some rank. */
  public Node along(Node vector, int axis, int rank) {
    Dim size = vector.type().elementCount();
    return size.is(1)
        ? reshape(vector, List.of())
        : reshape(
            vector, Lists.concat(List.of(size), Collections.nCopies(rank - axis - 1, Dim.ONE)));
  }

  public Node transpose(Node x, List<Integer> perm) {
    return perm.equals(Lists.range(0, x.type().rank())) ? x : call(OpCall.transpose(perm), x);
  }

  public Node moveAxis(Node x, int from, int to) {
    return transpose(x, Permutation.moving(x.type().rank(), from, to).toList());
  }

  public Node swapAxes(Node x, int first, int second) {
    List<Integer> perm = new ArrayList<>(Lists.range(0, x.type().rank()));
    Collections.swap(perm, first, second);
    return transpose(x, perm);
  }

  public Node expand(Node x, List<Dim> shape) {
    checkRank(shape.size());
    Node expanded = call(OpCall.of(Movement.EXPAND).with(Attributes.SHAPE, shape), x);
    return expanded.type().equals(x.type()) ? x : expanded;
  }

  /** Repeats each element along {@code axis}, so that a b becomes a a b b. */
  public Node repeatEach(Node x, int axis, Dim times) {
    return repeat(x, axis, axis + 1, times, x.type().size(axis).times(times));
  }

  /** Repeats all of {@code axis}, so that a b becomes a b a b, to reach the given size. */
  public Node repeatAll(Node x, int axis, Dim times, Dim size) {
    return repeat(x, axis, axis, times, size);
  }

  private Node repeat(Node x, int axis, int inserted, Dim times, Dim size) {
    if (times.is(1)) {
      return x;
    }
    Node spaced = unsqueeze(x, inserted);
    Node repeated = expand(spaced, spaced.type().withSize(inserted, times).shape());
    return reshape(repeated, axis, axis + 2, List.of(size));
  }

  public Node slice(Node x, int axis, Dim start, Dim size) {
    return slice(x, axis, start, size, 1);
  }

  public Node slice(Node x, int axis, Dim start, Dim size, int step) {
    if (start.is(0) && step == 1 && size.equals(x.type().size(axis))) {
      return x;
    }
    return call(
        OpCall.of(Movement.SLICE)
            .with(Attributes.AXIS, axis)
            .with(Movement.START, start)
            .with(Attributes.SIZE, size)
            .with(Movement.STEP, step),
        x);
  }

  public Node reverse(Node x, int axis) {
    Dim size = x.type().size(axis);
    return slice(x, axis, size.plus(-1), size, -1);
  }

  public Node concat(List<Node> parts, int axis) {
    return parts.size() == 1
        ? parts.get(0)
        : call(OpCall.of(Assembly.CONCAT).with(Attributes.AXIS, axis), parts);
  }

  /** Adds elements that hold {@code fill} around one axis. */
  public Node pad(Node x, int axis, Dim before, Dim after, double fill) {
    if (before.is(0) && after.is(0)) {
      return x;
    }
    List<Dim> pads = new ArrayList<>(Collections.nCopies(2 * x.type().rank(), Dim.ZERO));
    pads.set(axis, before);
    pads.set(axis + x.type().rank(), after);
    OpCall pad = OpCall.of(Assembly.PAD).with(Attributes.PADS, pads);
    return fill == 0 ? call(pad, x) : call(pad, x, scalar(x.type().element(), fill));
  }

  public Node gather(Node x, Node indices, int axis) {
    checkRank(x.type().rank() + indices.type().rank() - 1);
    return call(OpCall.of(Indexing.GATHER).with(Attributes.AXIS, axis), x, indices);
  }

  /** Reduces over {@code axes}, which stay with size 1. */
  public Node reduce(Reduce op, Node x, List<Integer> axes) {
    return axes.stream().allMatch(axis -> x.type().size(axis).is(1))
        ? x
        : call(OpCall.of(op).with(Attributes.AXES, axes), x);
  }

  /** Returns the axes of {@code x} from {@code start} on. */
  public static List<Integer> axesFrom(Node x, int start) {
    return IntStream.range(start, x.type().rank()).boxed().toList();
  }
}
