package dev.ingot.runtime.schedule;

import dev.ingot.ir.view.Permutation;
import dev.ingot.runtime.layout.Layout;
import dev.ingot.runtime.loops.Copy;
import dev.ingot.runtime.primitive.Descriptor;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.shape.SizeValues;
import dev.ingot.runtime.shape.SymInt;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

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

  /** Returns a size as a constant of rank 0. */
  public static StepOperand scalar(ElementType type, SymInt size) {
    return size.isConstant()
        ? scalar(type, size.doubleValue())
        : sizes(type, Dims.symbolic(size)).with(Layout.rowMajor(type, Dims.of()));
  }

  /** Returns a vector of sizes. */
  public static StepOperand sizes(ElementType type, Dims values) {
    return new StepOperand(
        new Constant.SizeList(type, values), Layout.rowMajor(type, Dims.of(values.rank())));
  }

  /** Returns each of {@code operands} as one call sees it. */
  public static List<StepOperand> resolved(List<StepOperand> operands, SizeValues sizes) {
    List<StepOperand> resolved = new ArrayList<>(operands.size());
    for (StepOperand operand : operands) {
      resolved.add(operand.resolved(sizes));
    }
    return resolved;
  }

  public static List<Storage> storages(List<StepOperand> operands) {
    List<Storage> storages = new ArrayList<>(operands.size());
    for (StepOperand operand : operands) {
      storages.add(operand.storage());
    }
    return storages;
  }

  /** Returns the same storage under the layout that it has in one call. */
  public StepOperand resolved(SizeValues sizes) {
    return with(layout.resolved(sizes));
  }

  /** Pins all that a constant depends on, and returns it without symbols. */
  public StepOperand pinned() {
    return new StepOperand(
        storage instanceof Constant.SizeList list
            ? new Constant.Literal(list.elements(SizeValues.PINNED))
            : storage,
        layout.resolved(SizeValues.PINNED));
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

  public SymInt symSize(int axis) {
    return shape().sym(axis);
  }

  public long count() {
    return layout.count();
  }

  public SymInt symCount() {
    return layout.symCount();
  }

  public boolean isEmpty() {
    return layout.isEmpty();
  }

  /** Tells whether this is a constant that shows each element of its storage once. */
  public boolean isWholeConstant() {
    return storage instanceof Constant
        && !layout.broadcasts()
        && layout.symBytes().is(storage.bytes());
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

  public StepOperand sliced(int axis, SymInt start, SymInt count) {
    return with(layout.sliced(axis, start, count, 1));
  }

  public StepOperand expanded(Dims shape) {
    return shape.equals(shape()) ? this : with(layout.expanded(shape));
  }

  /** Returns the same memory under a new identity, for a step that writes {@code view} there. */
  public StepOperand overwritten(Layout view) {
    return new StepOperand(((Temporary) storage).overwritten(), view.at(layout.symOffset()));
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

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof StepOperand that
        && storage.equals(that.storage)
        && layout.equals(that.layout);
  }

  /** Leaves out the sizes, which hashing would pin. */
  @Override
  public int hashCode() {
    return 31 * storage.hashCode()
        + (storage.symBytes().isConstant() ? layout.symOffset().hashCode() : 0);
  }
}
