package dev.ingot.runtime;

import dev.ingot.runtime.program.BoundPostOp;
import dev.ingot.runtime.program.Operation;
import dev.ingot.runtime.program.Program;
import dev.ingot.runtime.program.ProgramNode;
import dev.ingot.runtime.program.Value;
import dev.ingot.runtime.program.ValueSource;
import dev.ingot.runtime.program.ValueType;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.tensor.Tensor;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToDoubleFunction;

/** Evaluates a program with the ops' reference arithmetic, which no kernel shares. */
final class Oracle {
  private final List<Tensor> inputs;
  private final byte[] weights;
  private final Map<Value, ProgramNode> nodes = new HashMap<>();
  private final Map<Value, Tensor> values = new HashMap<>();

  Oracle(List<Tensor> inputs, byte[] weights) {
    this.inputs = inputs;
    this.weights = weights;
  }

  List<Tensor> outputs(Program program) {
    program.nodes().forEach(node -> nodes.put(node.result(), node));
    return program.outputs().stream().map(this::value).toList();
  }

  private Tensor evaluate(ProgramNode node) {
    Operation head = node.operation();
    Tensor running = head.call().evaluate(head.operands().stream().map(this::value).toList());
    for (BoundPostOp<Value> postOp : node.postOps()) {
      List<Tensor> operands = new ArrayList<>(postOp.map(this::value).operands());
      operands.add(postOp.postOp().position(), running);
      running = postOp.call().evaluate(operands);
    }
    return running;
  }

  private Tensor value(Value value) {
    if (!values.containsKey(value)) {
      values.put(value, nodes.containsKey(value) ? evaluate(nodes.get(value)) : evaluate(value));
    }
    return values.get(value);
  }

  private Tensor evaluate(Value value) {
    ValueSource origin = value.origin();
    if (origin instanceof ValueSource.Input input) {
      return inputs.get(input.index());
    } else if (origin instanceof ValueSource.Literal literal) {
      return literal.elements();
    } else if (origin instanceof ValueSource.Weight weight) {
      ByteBuffer bytes =
          ByteBuffer.wrap(
              weights,
              (int) weight.offset(),
              (int) value.shape().product() * value.elementType().bytes());
      return Tensor.wrap(
          value.elementType(), bytes.order(ByteOrder.LITTLE_ENDIAN), value.shape().toArray());
    } else if (origin instanceof ValueSource.Reshaped view) {
      return value(view.base()).reshape(value.shape().toArray());
    } else if (origin instanceof ValueSource.Transposed view) {
      return tabulate(value.type(), at -> get(view.base(), at.permuted(view.order().inverse())));
    } else if (origin instanceof ValueSource.Sliced view) {
      return tabulate(
          value.type(),
          at ->
              get(
                  view.base(),
                  at.with(
                      view.axis(), view.start().longValue() + at.get(view.axis()) * view.step())));
    }
    return tabulate(value.type(), at -> get(((ValueSource.Expanded) origin).base(), at));
  }

  /** Reads with broadcasting. */
  private double get(Value value, Dims at) {
    return get(value(value), at);
  }

  private static double get(Tensor tensor, Dims at) {
    return tensor.getDouble((int) index(tensor, at));
  }

  private static long index(Tensor tensor, Dims at) {
    long index = 0;
    for (int axis = 0; axis < tensor.rank(); axis++) {
      index =
          index * tensor.size(axis)
              + (tensor.size(axis) == 1 ? 0 : at.fromEnd(tensor.rank() - axis));
    }
    return index;
  }

  private static Dims position(Dims shape, long index) {
    long[] at = new long[shape.rank()];
    long rest = index;
    for (int axis = at.length - 1; axis >= 0; axis--) {
      at[axis] = rest % shape.get(axis);
      rest /= shape.get(axis);
    }
    return Dims.of(at);
  }

  private static Tensor tabulate(ValueType type, ToDoubleFunction<Dims> element) {
    Tensor tensor = Tensor.zeros(type.element(), type.shape().toArray());
    for (int i = 0; i < tensor.elementCount(); i++) {
      tensor.setDouble(i, element.applyAsDouble(position(type.shape(), i)));
    }
    return tensor;
  }
}
