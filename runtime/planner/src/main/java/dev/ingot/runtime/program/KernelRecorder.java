package dev.ingot.runtime.program;

import dev.ingot.ir.op.AttributeValue;
import dev.ingot.ir.op.Op;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.PostOp;
import dev.ingot.ir.op.Resize;
import dev.ingot.ir.op.Sequence;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.view.Permutation;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.shape.SizeValues;
import dev.ingot.runtime.shape.SymInt;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.IngotException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Builds one fused kernel: a call, its attributes and its post-ops. Any op takes any post-ops: what
 * a back end cannot fuse runs as further steps. Nothing is recorded until {@link #as} is called.
 *
 * <pre>{@code
 * Value y =
 *     k.call(Convolution.CONV, x, w, b).withList("pads", 1, 1, 1, 1)
 *         .then(Binary.ADD, x)
 *         .then(Unary.CLIP).with("min", 0f)
 *         .as("y", ElementType.F32, n, 64, 56, 56);
 * }</pre>
 *
 * <p>Attributes have the names and the values that they have in the text IR.
 */
@UsedByGeneratedCode
public final class KernelRecorder {
  /** A call whose attributes are still being given. */
  private record Draft(
      Op op, List<Value> operands, int position, Map<String, AttributeValue> attributes) {}

  private final Recorder recorder;
  private final List<Draft> calls = new ArrayList<>();
  private @Nullable String label;

  KernelRecorder(Recorder recorder, Op op, Value... operands) {
    this.recorder = recorder;
    append(op, 0, operands);
  }

  /** Appends a post-op, whose {@code others} broadcast into the running value. */
  public KernelRecorder then(Op op, Value... others) {
    return append(op, 0, others);
  }

  /** Appends {@code op(other, running)}. */
  public KernelRecorder thenReversed(Op op, Value other) {
    return append(op, 1, other);
  }

  /** Sets an attribute of the latest call. */
  public KernelRecorder with(String attribute, long size) {
    return with(attribute, new AttributeValue.SizeValue(Dim.of(size)));
  }

  public KernelRecorder with(String attribute, Number size) {
    return with(attribute, attributeValues().of(SymInt.of(size)));
  }

  public KernelRecorder with(String attribute, float number) {
    return with(attribute, new AttributeValue.RealValue(number));
  }

  public KernelRecorder with(String attribute, boolean flag) {
    return with(attribute, new AttributeValue.FlagValue(flag));
  }

  public KernelRecorder with(String attribute, String choice) {
    return with(attribute, new AttributeValue.TextValue(choice));
  }

  public KernelRecorder with(String attribute, AttributeValue value) {
    calls.get(calls.size() - 1).attributes().put(attribute, value);
    return this;
  }

  public KernelRecorder withList(String attribute, long... sizes) {
    List<AttributeValue> items = new ArrayList<>();
    for (long size : sizes) {
      items.add(new AttributeValue.SizeValue(Dim.of(size)));
    }
    return with(attribute, new AttributeValue.ListValue(items));
  }

  public KernelRecorder withList(String attribute, Number[] sizes) {
    return withList(attribute, Dims.symbolic(sizes).resolved(attributeValues()).toArray());
  }

  public KernelRecorder withList(String attribute, float... numbers) {
    List<AttributeValue> items = new ArrayList<>();
    for (float number : numbers) {
      items.add(new AttributeValue.RealValue(number));
    }
    return with(attribute, new AttributeValue.ListValue(items));
  }

  /** Gives the node a label for messages and steps, which is otherwise its name. */
  public KernelRecorder labelled(String text) {
    label = text;
    return this;
  }

  /**
   * Records the kernel, and returns its result.
   *
   * @param shape what the compiler has inferred, with this call's sizes in place of the symbols
   * @throws IngotException naming the node, if no tensor can have that shape
   */
  public Value as(String name, ElementType element, long... shape) {
    return as(name, element, Dims.of(shape));
  }

  /** As the other method, for a shape with symbolic sizes. */
  public Value as(String name, ElementType element, Number[] shape) {
    return as(name, element, Dims.symbolic(shape));
  }

  private Value as(String name, ElementType element, Dims shape) {
    String shown = label == null ? name : label;
    try {
      Value result = Value.computed(name, new ValueType(element, shape));
      List<BoundPostOp<Value>> postOps = new ArrayList<>();
      for (Draft draft : calls.subList(1, calls.size())) {
        PostOp postOp = new PostOp(call(draft), 1 + draft.operands().size(), draft.position());
        postOps.add(new BoundPostOp<>(postOp, draft.operands()));
      }
      Draft head = calls.get(0);
      Operation operation =
          new Operation(call(head), head.operands(), before(postOps, result.shape()));
      recorder.add(new ProgramNode(operation, List.copyOf(postOps), result, shown));
      return result;
    } catch (IngotException fault) {
      throw new IngotException("node " + shown + ": " + fault.getMessage(), fault);
    }
  }

  /** Returns the shape that post-ops have made {@code shape} of. Only transpositions change it. */
  private static Dims before(List<BoundPostOp<Value>> postOps, Dims shape) {
    Dims earlier = shape;
    for (int i = postOps.size() - 1; i >= 0; i--) {
      Optional<Permutation> order = postOps.get(i).transposition();
      earlier = order.isPresent() ? earlier.permuted(order.get().inverse()) : earlier;
    }
    return earlier;
  }

  /**
   * Attributes hold constants, so a symbolic one is pinned. Those of an iota and a resize need not
   * be: they only repeat the result's shape, which is what the planner reads.
   */
  private SizeValues attributeValues() {
    Op op = calls.get(calls.size() - 1).op();
    return op == Sequence.IOTA || op == Resize.RESIZE ? SizeValues.RECORDED : SizeValues.PINNED;
  }

  private static OpCall call(Draft draft) {
    return new OpCall(draft.op(), draft.attributes());
  }

  private KernelRecorder append(Op op, int position, Value... operands) {
    calls.add(new Draft(op, List.of(operands), position, new HashMap<>()));
    return this;
  }
}
