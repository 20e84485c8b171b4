package dev.ingot.runtime.program;

import dev.ingot.runtime.shape.Dims;
import dev.ingot.tensor.ElementType;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The products of matrices. */
public sealed interface Product extends Operation {
  /** See {@link Recorder#linear}. */
  record Linear(Value x, Value w, @Nullable Value bias) implements Product {
    @Override
    public List<Value> operands() {
      return Operands.present(x, w, bias);
    }

    @Override
    public ValueType resultType() {
      Operands.requireFloats(operands());
      Operands.requireRankAtLeast(x, 1);
      Operands.require(
          w.rank() == 2 && w.size(1) == x.shape().fromEnd(1),
          "%s is no [out, in] matrix for %s",
          w,
          x);
      Operands.requireVector(bias, w.size(0));
      return x.type().with(x.shape().dropLast(1).append(w.size(0)));
    }
  }

  /** See {@link Recorder#matmul}. */
  record Batched(Value a, Value b) implements Product {
    @Override
    public List<Value> operands() {
      return List.of(a, b);
    }

    @Override
    public ValueType resultType() {
      Operands.requireFloats(operands());
      return a.type().with(Operands.multiplied(a, b));
    }
  }

  /** See {@link Recorder#matmulInteger}. */
  record Quantized(Value a, Value b, Value aZero, Value bZero) implements Product {
    @Override
    public List<Value> operands() {
      return List.of(a, b, aZero, bZero);
    }

    @Override
    public ValueType resultType() {
      Dims shape = Operands.multiplied(a, b);
      Operands.requireZeroPoint(aZero, a, a.shape().with(a.rank() - 1, 1));
      Operands.requireZeroPoint(bZero, b, b.shape().with(b.rank() - 2, 1));
      return new ValueType(ElementType.I32, shape);
    }
  }

  /** See {@link Recorder#attention}. */
  record Attention(Value q, Value k, Value v, @Nullable Value mask, float scale, float fill)
      implements Product {
    @Override
    public List<Value> operands() {
      return Operands.present(q, k, v, mask);
    }

    /** Tells whether its mask selects between the scores and the fill, and is not added. */
    public boolean selects() {
      return mask != null && mask.elementType() == ElementType.BOOL;
    }

    @Override
    public ValueType resultType() {
      Operands.requireFloats(selects() ? List.of(q, k, v) : operands());
      List.of(q, k, v).forEach(operand -> Operands.requireRankAtLeast(operand, 2));
      Dims keys = q.shape().with(q.rank() - 2, k.shape().fromEnd(2));
      Operands.require(
          k.shape().equals(keys) && v.shape().dropLast(1).equals(keys.dropLast(1)),
          "the queries %s, keys %s and values %s do not fit together",
          q,
          k,
          v);
      Dims rows = q.shape().dropLast(1);
      if (mask != null) {
        Operands.requireBroadcastsInto(mask, rows.append(keys.fromEnd(2)));
      }
      return q.type().with(rows.append(v.shape().fromEnd(1)));
    }
  }
}
