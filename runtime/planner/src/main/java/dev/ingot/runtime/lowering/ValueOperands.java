package dev.ingot.runtime.lowering;

import dev.ingot.runtime.layout.Layout;
import dev.ingot.runtime.lowering.emit.Lifetimes;
import dev.ingot.runtime.lowering.emit.StepEmitter;
import dev.ingot.runtime.program.Operation;
import dev.ingot.runtime.program.Value;
import dev.ingot.runtime.program.ValueSource;
import dev.ingot.runtime.schedule.ConstantStore;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.tensor.IngotException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Finds the memory and the layout of each value of a program: a result, a constant or a view. */
final class ValueOperands {
  private final ConstantStore constants;
  private final StepEmitter emitter;
  private final Lifetimes lifetimes;
  private final Map<Value, StepOperand> operands = new HashMap<>();

  ValueOperands(ConstantStore constants, StepEmitter emitter, Lifetimes lifetimes) {
    this.constants = constants;
    this.emitter = emitter;
    this.lifetimes = lifetimes;
  }

  /** Notes where an input or the result of a node lies. */
  void put(Value value, StepOperand operand) {
    operands.put(value, operand);
  }

  List<StepOperand> of(Operation operation) {
    return operation.operands().stream().map(this::of).toList();
  }

  /** Returns where a value lies, applying the views that lead to it from the innermost out. */
  StepOperand of(Value value) {
    Deque<Value> path = new ArrayDeque<>();
    Value base = value;
    while (!operands.containsKey(base) && base.origin() instanceof ValueSource.Viewed view) {
      path.push(base);
      base = view.base();
    }
    StepOperand operand = operands.computeIfAbsent(base, this::constant);
    for (Value view : path) {
      lifetimes.name(operand, view);
      operand = view(operand, view);
      operands.put(view, operand);
    }
    return operand;
  }

  private StepOperand constant(Value value) {
    if (value.origin() instanceof ValueSource.Weight weight) {
      return constants.stored(
          value.name(), weight.offset(), Layout.rowMajor(value.elementType(), value.shape()));
    }
    if (value.origin() instanceof ValueSource.Excerpt excerpt) {
      return constants.excerpt(value.name(), excerpt.offset(), excerpt.elements());
    }
    if (value.origin() instanceof ValueSource.Literal literal) {
      return StepOperand.literal(literal.elements());
    }
    if (value.origin() instanceof ValueSource.SizeVector sizes) {
      return StepOperand.sizes(value.elementType(), sizes.values());
    }
    throw new IngotException(value + " belongs to another recording");
  }

  private StepOperand view(StepOperand base, Value view) {
    if (view.origin() instanceof ValueSource.Transposed transposed) {
      return emitter.layouts().transposed(base, transposed.order());
    }
    if (view.origin() instanceof ValueSource.Sliced slice) {
      StepOperand strided = emitter.layouts().strided(base);
      return strided.with(
          strided
              .layout()
              .sliced(slice.axis(), slice.start(), view.symSize(slice.axis()), slice.step()));
    }
    return view.origin() instanceof ValueSource.Expanded
        ? emitter.layouts().expanded(base, view.shape())
        : emitter.layouts().reshaped(base, view.shape());
  }
}
