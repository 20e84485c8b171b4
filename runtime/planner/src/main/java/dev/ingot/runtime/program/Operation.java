package dev.ingot.runtime.program;

import dev.ingot.ir.op.Attribute;
import dev.ingot.ir.op.Attributes;
import dev.ingot.ir.op.Convolution;
import dev.ingot.ir.op.Op;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.Operand;
import dev.ingot.ir.op.Pool;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.TensorType;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.shape.WindowGeometry;
import dev.ingot.tensor.ElementType;
import java.util.ArrayList;
import java.util.List;

/**
 * What a kernel computes before its post-ops: a call of the op set, on operands that are already
 * transposed as the call's perms asked.
 *
 * @param shape that of the call's own result
 */
public record Operation(OpCall call, List<Value> operands, Dims shape) {
  public Op op() {
    return call.op();
  }

  public Value operand(int index) {
    return operands.get(index);
  }

  public <T> T get(Attribute<T> attribute) {
    return call.get(attribute);
  }

  /** Returns a list of sizes as numbers. One that is left out reads as {@code length} zeros. */
  public Dims sizes(Attribute<List<Dim>> attribute, int length) {
    List<Dim> given = get(attribute);
    long[] sizes = new long[length];
    for (int i = 0; i < given.size(); i++) {
      sizes[i] = given.get(i).value();
    }
    return Dims.of(sizes);
  }

  /** Returns the window of a convolution, a pooling or a gradient of one. */
  public WindowGeometry window() {
    int rank = shape.rank() - 2;
    return new WindowGeometry(
        steps(Attributes.STRIDES, rank),
        steps(Attributes.DILATIONS, rank),
        sizes(Attributes.PADS, 2 * rank));
  }

  /** Returns how many taps the {@link #window} has along each spatial axis. */
  public Dims kernel() {
    return op() instanceof Convolution
        ? operand(1).shape().from(2)
        : sizes(Pool.KERNEL, shape.rank() - 2);
  }

  public int groups() {
    return get(Convolution.GROUPS);
  }

  /**
   * Asks the op for the element type of its result, which post-ops may hide from generated code.
   */
  public ElementType inferElementType() {
    List<Operand> types = new ArrayList<>();
    for (Value operand : operands) {
      types.add(
          new Operand(
              operand.name(), TensorType.of(operand.elementType(), operand.shape().toArray())));
    }
    return call.infer(types, unproved -> {}).element();
  }

  private Dims steps(Attribute<List<Integer>> attribute, int length) {
    List<Integer> given = get(attribute);
    long[] steps = new long[length];
    for (int i = 0; i < length; i++) {
      steps[i] = given.isEmpty() ? 1 : given.get(i);
    }
    return Dims.of(steps);
  }
}
