package dev.ingot.runtime.lowering;

import dev.ingot.runtime.dnnl.Descriptor;
import dev.ingot.runtime.layout.Format;
import dev.ingot.runtime.layout.Layout;
import dev.ingot.runtime.plan.Operand;
import java.util.function.Supplier;

/** An operand of a primitive that may not be chosen. Any copy is emitted only when it is. */
record Argument(Descriptor descriptor, Supplier<Operand> operand) {
  /** An operand as it lies. */
  static Argument of(Operand operand) {
    return as(operand, operand.layout().normalized());
  }

  /** A dense operand that the primitive sees under another shape. */
  static Argument as(Operand operand, Layout described) {
    return new Argument(Descriptor.of(described), () -> operand);
  }

  static Argument arranged(Emitter emitter, Operand operand, Format format) {
    return new Argument(
        Descriptor.of(format.of(operand.type(), operand.shape())),
        () -> emitter.arranged(operand, format));
  }

  /** Weights, which the primitive gets in the layout that it likes best. */
  static Argument packed(Operand weights) {
    return new Argument(new Descriptor.Any(weights.type(), weights.shape()), () -> weights);
  }
}
