package dev.ingot.ir.op;

import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.TensorType;
import dev.ingot.tensor.Tensor;
import java.util.Arrays;
import java.util.List;

/** Attention whose memory is a matrix of fixed size for each head, and no cache that grows. */
public enum LinearAttention implements Op {
  /**
   * {@code linear_attention(q, k, v, state, decay, beta?)}. At each step, the rows of the state are
   * scaled by {@code decay}, the outer product of k and v is added, and each query is multiplied by
   * the state. With {@code beta} it follows the delta rule: v becomes {@code beta * (v - k ·
   * state)}.
   *
   * <p>The first axis counts heads. Then q is {@code [steps, group, keys]}, k and the decay are
   * {@code [steps, keys]}, v is {@code [steps, values]}, the state is {@code [keys, values]} and
   * beta is {@code [steps]}. The result is {@code [steps * group + keys, values]}: a row for each
   * query, and then the final state.
   */
  LINEAR_ATTENTION;

  private static final int BETA = 5;

  @Override
  public Signature signature() {
    return Signature.of(BETA).upTo(BETA + 1);
  }

  @Override
  public TensorType infer(Inference in) {
    TensorType q = in.expectElement(0, ElementTypes.FLOAT);
    in.expectRank(0, 4, 4);
    in.expectRank(2, 3, 3);
    Dim heads = q.size(0);
    Dim steps = q.size(1);
    Dim keys = q.size(3);
    Dim values = in.type(2).size(2);
    in.expectFloats(1, List.of(heads, steps, keys));
    in.expectFloats(2, List.of(heads, steps, values));
    in.expectFloats(3, List.of(heads, keys, values));
    in.expectFloats(4, List.of(heads, steps, keys));
    if (in.count() > BETA) {
      in.expectFloats(BETA, List.of(heads, steps));
    }
    return q.withShape(List.of(heads, steps.times(q.size(2)).plus(keys), values));
  }

  @Override
  public Tensor evaluate(Evaluation in) {
    Tensor y = in.allocate();
    for (int head = 0; head < y.size(0); head++) {
      for (int column = 0; column < y.size(2); column++) {
        runColumn(in, head, column, y);
      }
    }
    return y;
  }

  /** Each column of the state depends only on that element of the values. */
  private static void runColumn(Evaluation in, int head, int column, Tensor y) {
    Tensor q = in.operand(0);
    int steps = (int) q.size(1);
    int group = (int) q.size(2);
    int keys = (int) q.size(3);
    int values = (int) y.size(2);
    double[] state = new double[keys];
    Arrays.setAll(state, i -> in.operand(3).getDouble((head * keys + i) * values + column));
    int row = head * (int) y.size(1);
    for (int step = head * steps; step < (head + 1) * steps; step++) {
      for (int i = 0; i < keys; i++) {
        state[i] *= in.operand(4).getDouble(step * keys + i);
      }
      double value = in.operand(2).getDouble(step * values + column);
      if (in.count() > BETA) {
        value = in.operand(BETA).getDouble(step) * (value - dot(in.operand(1), step, state));
      }
      for (int i = 0; i < keys; i++) {
        state[i] += in.operand(1).getDouble(step * keys + i) * value;
      }
      for (int query = 0; query < group; query++) {
        y.setDouble(row++ * values + column, dot(q, step * group + query, state));
      }
    }
    for (int i = 0; i < keys; i++) {
      y.setDouble((row + i) * values + column, state[i]);
    }
  }

  private static double dot(Tensor rows, int row, double[] vector) {
    double sum = 0;
    for (int i = 0; i < vector.length; i++) {
      sum += rows.getDouble(row * vector.length + i) * vector[i];
    }
    return sum;
  }
}
