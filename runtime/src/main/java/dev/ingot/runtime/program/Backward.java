package dev.ingot.runtime.program;

import dev.ingot.runtime.shape.Dims;
import java.util.List;

/** The gradients of sliding windows, from what one slid over and the gradient of its result. */
public sealed interface Backward extends Operation {
  Value x();

  Value gradient();

  Window window();

  Dims kernel();

  @Override
  default List<Value> operands() {
    return List.of(x(), gradient());
  }

  private void requireGradient(Value channelsOf) {
    Operands.requireFloats(operands());
    operands().forEach(operand -> Operands.requireRankAtLeast(operand, 3));
    Dims shape = Operands.slide(x(), window(), kernel(), channelsOf.size(1));
    Operands.require(
        gradient().shape().equals(shape), "%s is no gradient of %s", gradient(), shape);
  }

  /** See {@link Recorder#convWeightsGradient}. */
  record OfWeights(Value x, Value gradient, Window window, int groups, Dims kernel)
      implements Backward {
    @Override
    public ValueType resultType() {
      ((Backward) this).requireGradient(gradient);
      Operands.require(
          groups > 0 && x.size(1) % groups == 0 && gradient.size(1) % groups == 0,
          "%s and %s do not split into %s groups",
          x,
          gradient,
          groups);
      return x.type().with(Dims.of(gradient.size(1), x.size(1) / groups).append(kernel));
    }
  }

  /** See {@link Recorder#maxPoolGradient} and {@link Recorder#avgPoolGradient}. */
  record OfPool(Value x, Value gradient, Window window, boolean max, Dims kernel)
      implements Backward {
    @Override
    public ValueType resultType() {
      ((Backward) this).requireGradient(x);
      return x.type();
    }
  }
}
