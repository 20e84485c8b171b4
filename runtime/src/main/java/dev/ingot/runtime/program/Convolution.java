package dev.ingot.runtime.program;

import dev.ingot.runtime.shape.Dims;
import dev.ingot.tensor.ElementType;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The convolutions. Tensors have their channels on axis 1, and weights have ONNX's shapes. */
public sealed interface Convolution extends Operation {
  /** See {@link Recorder#conv}. */
  record Forward(Value x, Value w, @Nullable Value bias, Window window, int groups)
      implements Convolution {
    @Override
    public List<Value> operands() {
      return Operands.present(x, w, bias);
    }

    @Override
    public ValueType resultType() {
      Operands.requireFloats(operands());
      Dims shape = Operands.convolved(x, w, window, groups);
      Operands.requireVector(bias, shape.get(1));
      return x.type().with(shape);
    }
  }

  /** See {@link Recorder#convTranspose}. */
  record Transposed(Value x, Value w, @Nullable Value bias, Window window, int groups)
      implements Convolution {
    @Override
    public List<Value> operands() {
      return Operands.present(x, w, bias);
    }

    @Override
    public ValueType resultType() {
      Operands.requireFloats(operands());
      Operands.requireRankAtLeast(w, 3);
      Dims kernel = w.shape().from(2);
      Operands.requireWindow(x, window, kernel);
      Operands.require(
          groups > 0 && w.size(0) % groups == 0, "%s does not split into %s groups", w, groups);
      Operands.require(
          x.size(1) == w.size(0), "%s expects %s input channels, but got %s", w, w.size(0), x);
      long channels = w.size(1) * groups;
      Operands.requireVector(bias, channels);
      return x.type()
          .with(Dims.of(x.size(0), channels).append(window.spread(x.shape().from(2), kernel)));
    }
  }

  /** See {@link Recorder#convInteger}. */
  record Quantized(Value x, Value w, Value xZero, Value wZero, Window window, int groups)
      implements Convolution {
    @Override
    public List<Value> operands() {
      return List.of(x, w, xZero, wZero);
    }

    @Override
    public ValueType resultType() {
      Dims shape = Operands.convolved(x, w, window, groups);
      Operands.requireZeroPoint(xZero, x, Dims.of());
      Operands.requireZeroPoint(wZero, w, Dims.filled(w.rank(), 1).with(0, w.size(0)));
      return new ValueType(ElementType.I32, shape);
    }
  }
}
