package dev.ingot.runtime.lowering.epilogue;

import dev.ingot.runtime.layout.Layout;
import dev.ingot.runtime.layout.MemoryFormat;
import dev.ingot.runtime.lowering.emit.StepEmitter;
import dev.ingot.runtime.primitive.Descriptor;
import dev.ingot.runtime.schedule.StepOperand;
import java.util.function.Supplier;

/** An operand of a primitive that may not be chosen. Any copy is emitted only when it is. */
public record Argument(Descriptor descriptor, Supplier<StepOperand> operand) {
  /** An operand as it lies. */
  public static Argument of(StepOperand operand) {
    return as(operand, operand.layout().normalized());
  }

  /** A dense operand that the primitive sees under another shape. */
  public static Argument as(StepOperand operand, Layout described) {
    return new Argument(Descriptor.of(described), () -> operand);
  }

  public static Argument arranged(StepEmitter emitter, StepOperand operand, MemoryFormat format) {
    return new Argument(
        Descriptor.of(format.of(operand.type(), operand.shape())),
        () -> emitter.layouts().arranged(operand, format));
  }

  /** Weights, which the primitive gets in the layout that it likes best. */
  public static Argument packed(StepOperand weights) {
    return new Argument(new Descriptor.Any(weights.type(), weights.shape()), () -> weights);
  }
}
