package dev.ingot.codegen.cuda;

import dev.ingot.codegen.cuda.GpuRemarks.Decision;
import dev.ingot.ir.graph.Computation;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.list.Lists;
import dev.ingot.ir.op.Movement;
import dev.ingot.ir.op.Op;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.Placement;
import dev.ingot.ir.op.PostOp;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.TensorType;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Precision;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.function.IntPredicate;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * The kernel of one node, as it is written. A family of ops writes the head. This class lays out
 * the result, and writes the epilogue that applies the post-ops and stores it.
 */
final class NodeKernel {
  private final GpuEmitter emitter;
  private final Node node;
  private final Computation computation;
  private final List<View> operands;
  private final List<View> headOperands;
  private final TensorType headType;
  private final TensorType type;
  private final KernelStruct struct = new KernelStruct();
  private @Nullable View result;

  /** How many elements it writes, if not all. */
  private @Nullable Dim written;

  NodeKernel(GpuEmitter emitter, Node node, List<View> operands) {
    this(emitter, node, operands, UnaryOperator.identity());
  }

  /**
   * Writes a kernel for a part of the node, whose type {@code part} gives from that of the whole.
   */
  NodeKernel(GpuEmitter emitter, Node node, List<View> operands, UnaryOperator<TensorType> part) {
    this.emitter = emitter;
    this.node = node;
    this.computation = node.computation().orElseThrow();
    this.operands = operands;
    this.headOperands =
        call()
            .permuted(
                operands.subList(0, computation.arity()),
                (transpose, x) -> x.picked(transpose.get(Movement.PERM)));
    this.headType =
        part.apply(Node.call(call(), node.operands().subList(0, computation.arity())).type());
    this.type = part.apply(node.type());
  }

  OpCall call() {
    return computation.head();
  }

  /** Returns the head's operands, as it sees them. */
  List<View> operands() {
    return headOperands;
  }

  View operand(int index) {
    return headOperands.get(index);
  }

  /** Returns the shape of the head's result, before any post-op transposes it. */
  List<Dim> shape() {
    return headType.shape();
  }

  KernelStruct struct() {
    return struct;
  }

  Precision precision() {
    return emitter.graph().precision();
  }

  /** See {@link GpuEmitter#asFactor}. */
  View asFactor(View view, int denseFrom) {
    return emitter.asFactor(view, denseFrom, node);
  }

  /** See {@link GpuEmitter#rounded}. */
  View rounded(View view, int block) {
    return emitter.rounded(view, block, node);
  }

  /** See {@link GpuEmitter#rowMajor}. */
  View rowMajor(View view, String need) {
    return emitter.rowMajor(view, node, need);
  }

  /** Says how the kernel computes its node, for the planned stage. */
  void explain(String template, Object... arguments) {
    emitter.remarks().add(node, Decision.ALGORITHM, template, arguments);
  }

  /**
   * Lays out the result, if nothing speaks against it with the head's axes in the {@code preferred}
   * order. It is row-major if it goes to the host, or if that keeps the innermost axis.
   *
   * @return the order that the head's axes have in memory
   */
  List<Integer> layOut(List<Integer> preferred) {
    List<Integer> headAxes = Lists.range(0, shape().size());
    for (PostOp postOp : computation.postOps()) {
      if (postOp.call().op() == Movement.TRANSPOSE) {
        headAxes = Lists.pick(headAxes, postOp.call().get(Movement.PERM));
      }
    }
    boolean leaves = emitter.graph().users(node).stream().anyMatch(user -> user.is(Placement.SYNC));
    List<Integer> order =
        leaves || innermost(headAxes) == innermost(preferred) ? headAxes : preferred;
    List<Integer> stored = order.stream().map(headAxes::indexOf).toList();
    result =
        View.dense(
            new Backing.Buffer(node.name(), false, emitter.storedType(node)),
            type.element(),
            type.shape(),
            stored);
    if (!result.isDenseFrom(0)) {
      emitter
          .remarks()
          .add(
              node,
              Decision.LAYOUT,
              "%s has its axes in the order %s, so that neighbouring threads read and write neighbouring elements",
              node,
              stored);
    } else if (innermost(order) != innermost(preferred)) {
      emitter
          .remarks()
          .add(
              node,
              Decision.LAYOUT,
              "%s is row-major against its kernel's order, as it goes to the host",
              node);
    }
    return order;
  }

  /**
   * Starts a kernel in which each thread computes one element, or one vector.
   *
   * @param vectorizes the axes along which the head can compute several lanes at once
   * @return the thread's position in the head's result
   */
  List<Coordinate> beginMap(List<Integer> preferred, IntPredicate vectorizes) {
    return beginMap(shape(), layOut(preferred), vectorizes);
  }

  /** As {@link #beginMap}, with threads only for the positions that {@code append} writes. */
  List<Coordinate> beginAppend(CacheAppend append) {
    int axis = append.axis();
    List<Dim> sizes = new ArrayList<>(shape());
    sizes.set(axis, append.capacity());
    result =
        View.rowMajor(
                new Backing.Buffer(node.name(), false, append.stored()), type.element(), sizes)
            .sliced(axis, Dim.ZERO, append.length(), 1);
    sizes.set(axis, append.length().minus(append.kept()));
    written = Dim.product(sizes);
    explain("in a sequence, it appends in place to a cache that stays on the GPU");
    List<Coordinate> at = beginMap(sizes, Lists.range(0, sizes.size()), other -> other != axis);
    return Coordinate.replacing(
        at, axis, Coordinate.of(struct.let("$ + $", append.kept(), at.get(axis))));
  }

  private List<Coordinate> beginMap(
      List<Dim> covered, List<Integer> order, IntPredicate vectorizes) {
    List<Coordinate> at = Coordinate.split("first", covered, order);
    int axis = innermost(order);
    if (axis >= 0 && vectorizes.test(axis) && View.isWholeVectors(shape().get(axis))) {
      struct.useVectors();
      at = Coordinate.replacing(at, axis, at.get(axis).withLanes());
    }
    struct.line("INLINE void compute(int item) const {");
    struct.line("int first = item * $;", struct.lanes());
    return at;
  }

  /** Ends what {@link #beginMap} began, and returns the node's value. */
  View endMap(List<Coordinate> at, String head) {
    return endMap(at, () -> head);
  }

  /** As the other {@code endMap}, for a head that writes statements into the loop over lanes. */
  View endMap(List<Coordinate> at, Supplier<String> head) {
    finish(at, head);
    explain(
        struct.lanes() == 1
            ? "a thread for each element"
            : "a thread for each vector of " + struct.lanes() + " elements");
    emitter.launchMap(
        call().op().mnemonic(),
        node,
        postOps(),
        struct,
        result(),
        Objects.requireNonNullElse(written, result().count()));
    return result();
  }

  /** Ends a method with the epilogue. {@code head} is the head's value in the current lane. */
  void finish(List<Coordinate> position, String head) {
    finish(position, () -> head);
  }

  private void finish(List<Coordinate> position, Supplier<String> head) {
    List<Coordinate> at = position;
    List<List<Supplier<PointwiseCode.Expression>>> others = new ArrayList<>();
    Iterator<View> rest = Lists.from(operands, computation.arity()).iterator();
    for (PostOp postOp : computation.postOps()) {
      if (postOp.call().op() == Movement.TRANSPOSE) {
        at = Lists.pick(at, postOp.call().get(Movement.PERM));
      }
      List<Supplier<PointwiseCode.Expression>> loaded = new ArrayList<>();
      for (int i = 1; i < postOp.arity(); i++) {
        loaded.add(load(rest.next(), at));
      }
      others.add(loaded);
    }
    struct.line("Lanes<$, $> result;", result().element(), struct.lanes());
    struct.forEachLane();
    ElementType element = View.computed(headType.element());
    PointwiseCode.Expression running =
        new PointwiseCode.Expression(struct.let("$($)", element, head.get()), element);
    for (int i = 0; i < others.size(); i++) {
      PostOp postOp = computation.postOps().get(i);
      if (postOp.call().op() != Movement.TRANSPOSE) {
        PointwiseCode.Expression soFar = running;
        others.get(i).add(postOp.position(), () -> soFar);
        running = PointwiseCode.compute(struct, postOp.call(), others.get(i));
      }
    }
    struct.line("result[lane] = $;", running.text());
    struct.line("}");
    struct.store(result(), at, "result");
    struct.line("}");
  }

  /** Loads all lanes of an operand now. What it returns is asked once, in the loop over lanes. */
  Supplier<PointwiseCode.Expression> load(View view, List<Coordinate> at) {
    if (view.backing() instanceof Backing.Inlined inlined) {
      struct.cover(inlined.node());
      return inlined
          .node()
          .computation()
          .orElseThrow()
          .apply(
              inlined.operands().stream().map(operand -> load(operand, at)).toList(),
              (call, arguments) -> () -> PointwiseCode.compute(struct, call, arguments));
    }
    PointwiseCode.Expression loaded =
        new PointwiseCode.Expression(struct.operand(view, at), view.element());
    return () -> loaded;
  }

  /** Adds the launch of a kernel whose struct is complete, and returns the node's value. */
  View launch(List<KernelLibrary.Form> forms, GpuStep.LaunchShape launchShape) {
    emitter.launch(call().op().mnemonic(), node, postOps(), struct, result(), forms, launchShape);
    return result();
  }

  /** Returns the last of the head's axes in {@code order} that is longer than 1, or else -1. */
  int innermost(List<Integer> order) {
    return order.stream()
        .filter(axis -> !shape().get(axis).is(1))
        .reduce((outer, inner) -> inner)
        .orElse(-1);
  }

  private View result() {
    return Objects.requireNonNull(result);
  }

  private List<String> postOps() {
    return computation.postOps().stream()
        .map(postOp -> postOp.call().op())
        .filter(op -> op != Movement.TRANSPOSE)
        .map(Op::mnemonic)
        .toList();
  }
}
