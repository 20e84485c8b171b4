package dev.ingot.runtime.schedule;

import dev.ingot.ir.view.Permutation;
import dev.ingot.runtime.layout.Layout;
import dev.ingot.runtime.loops.Copy;
import dev.ingot.runtime.primitive.Descriptor;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import java.util.ArrayList;
import java.util.List;

/** A tensor as a step sees it: some storage, and where the elements lie in it. */
public record StepOperand(Storage storage, Layout layout) {
  public static StepOperand literal(Tensor elements) {
    return new StepOperand(
        new Constant.Literal(elements),
        Layout.rowMajor(elements.elementType(), Dims.of(elements.shape())));
  }

  /** Returns a constant of rank 0. An integer type takes {@code value} rounded toward zero. */
  public static StepOperand scalar(ElementType type, double value) {
    Tensor element = Tensor.zeros(type);
    element.setDouble(0, value);
    return literal(element);
  }

  public ElementType type() {
    return layout.type();
  }

  public Dims shape() {
    return layout.shape();
  }

  public int rank() {
    return layout.rank();
  }

  public long size(int axis) {
    return shape().get(axis);
  }

  public long count() {
    return layout.count();
  }

  /** Tells whether this is a constant that shows each element of its storage once. */
  public boolean isWholeConstant() {
    return storage instanceof Constant && !layout.broadcasts() && layout.bytes() == storage.bytes();
  }

  public StepOperand with(Layout view) {
    return new StepOperand(storage, view);
  }

  public StepOperand transposed(Permutation order) {
    return order.equals(Permutation.identity(rank())) ? this : with(layout.transposed(order));
  }

  public StepOperand sliced(int axis, long start, long count) {
    return with(layout.sliced(axis, start, count, 1));
  }

  public StepOperand expanded(Dims shape) {
    return shape.equals(shape()) ? this : with(layout.expanded(shape));
  }

  /** Returns the same memory under a new identity, for a step that writes {@code view} there. */
  public StepOperand overwritten(Layout view) {
    return new StepOperand(((Temporary) storage).overwritten(), view.at(layout.offset()));
  }

  /** Restates a constant with loops for oneDNN's reorders, so that reading it loads no library. */
  public StepOperand withoutPrimitives() {
    if (storage instanceof Constant.Reordered reordered
        && reordered.target() instanceof Descriptor.Exact exact
        && !exact.layout().isBlocked()) {
      return new StepOperand(
          new Constant.Derived(
              new Copy(), exact.layout(), List.of(reordered.source().withoutPrimitives())),
          layout);
    }
    if (storage instanceof Constant.Derived derived) {
      List<StepOperand> operands = new ArrayList<>();
      for (StepOperand operand : derived.operands()) {
        operands.add(operand.withoutPrimitives());
      }
      return new StepOperand(
          new Constant.Derived(derived.loop(), derived.layout(), operands), layout);
    }
    return this;
  }

  /** Returns where an element lies. The index has an entry for each axis. */
  public Location at(long... index) {
    long element = layout.offset();
    for (int axis = 0; axis < index.length; axis++) {
      element += index[axis] * layout.strides().get(axis);
    }
    return new Location(storage, element * type().bytes());
  }

  /** Returns the bytes between neighbours along {@code axis}. */
  public long strideBytes(int axis) {
    return layout.strides().get(axis) * type().bytes();
  }

  /** Returns how far into its storage the first element lies. */
  public long byteOffset() {
    return layout.offset() * type().bytes();
  }
}
