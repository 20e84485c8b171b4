package dev.ingot.runtime.loops.numeric;

import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.Recurrence;
import dev.ingot.ir.op.Unary;
import dev.ingot.runtime.loops.Elements;
import dev.ingot.runtime.loops.Loop;
import dev.ingot.runtime.loops.pointwise.FloatRows;
import dev.ingot.tensor.Tensor;
import java.util.List;
import java.util.stream.IntStream;

/**
 * The steps of a {@link Recurrence} on one thread. The operands are row-major, with the weights as
 * {@code [directions, hidden, gates * hidden]}, and a mask that has been expanded.
 */
public record RecurrentLoop(OpCall call) implements Loop {
  @Override
  public Runnable bind(Elements result, List<Elements> operands) {
    return new Steps((Recurrence) call.op(), call, result, operands)::run;
  }

  /** Takes one row of the batch at a time through all steps. */
  private static final class Steps {
    private final Recurrence op;
    private final OpCall call;
    private final Elements result;
    private final List<Elements> operands;
    private final int hidden;
    private final List<List<OpCall>> activations;
    private final float[][] gates;
    private final float[] weightRow;
    private final float[] h;

    /** An LSTM's cell, or the factor of the product for a GRU's candidate. */
    private final float[] c;

    private final float[] product;
    private long direction;

    Steps(Recurrence op, OpCall call, Elements result, List<Elements> operands) {
      this.op = op;
      this.call = call;
      this.result = result;
      this.operands = operands;
      hidden = (int) result.size(3);
      activations =
          IntStream.range(0, op.usualActivations().size())
              .mapToObj(index -> op.activation(call, index))
              .toList();
      gates = new float[op.gates()][hidden];
      weightRow = new float[hidden];
      h = new float[hidden];
      c = new float[hidden];
      product = new float[hidden];
    }

    void run() {
      for (direction = 0; direction < result.size(2); direction++) {
        for (long row = 0; row < result.size(1); row++) {
          runRow(row);
        }
      }
    }

    private void runRow(long row) {
      long steps = operands.get(0).size(0);
      boolean reverses = call.get(Recurrence.DIRECTION).reverses((int) direction);
      read(operands.get(2), h, direction, row);
      if (op == Recurrence.LSTM) {
        read(operands.get(3), c, direction, row);
      }
      for (long taken = 0; taken < steps; taken++) {
        long step = reverses ? steps - 1 - taken : taken;
        if (isActive(step, row)) {
          for (int gate = 0; gate < gates.length; gate++) {
            read(operands.get(0), gates[gate], step, row, direction, (long) gate * hidden);
          }
          step();
        }
        write(h, step, row);
      }
      write(h, steps, row);
      if (op == Recurrence.LSTM) {
        write(c, steps + 1, row);
      }
    }

    private boolean isActive(long step, long row) {
      return operands.size() <= op.mask()
          || operands.get(op.mask()).getLong(index(operands.get(op.mask()), step, row)) != 0;
    }

    private void step() {
      switch (op) {
        case RNN -> System.arraycopy(finishGate(0, 0), 0, h, 0, hidden);
        case GRU -> gru();
        case LSTM -> lstm();
      }
    }

    private void gru() {
      float[] update = finishGate(0, 0);
      float[] reset = finishGate(1, 0);
      float[] candidate = gates[2];
      boolean after = call.get(Recurrence.RESET_AFTER);
      for (int i = 0; i < hidden; i++) {
        c[i] = after ? h[i] : reset[i] * h[i];
      }
      read(operands.get(3), product, direction);
      addProduct(product, c, 2);
      for (int i = 0; i < hidden; i++) {
        candidate[i] += after ? reset[i] * product[i] : product[i];
      }
      activate(1, candidate);
      for (int i = 0; i < hidden; i++) {
        h[i] = (1 - update[i]) * candidate[i] + update[i] * h[i];
      }
    }

    private void lstm() {
      float[] input = finishPeepingGate(0);
      float[] forget = finishPeepingGate(2);
      float[] candidate = finishGate(3, 1);
      boolean coupled = call.get(Recurrence.COUPLED);
      for (int i = 0; i < hidden; i++) {
        c[i] = (coupled ? 1 - input[i] : forget[i]) * c[i] + input[i] * candidate[i];
      }
      float[] output = finishPeepingGate(1);
      System.arraycopy(c, 0, h, 0, hidden);
      activate(2, h);
      FloatRows.combine(Binary.MUL, h, output, h, hidden);
    }

    private float[] finishPeepingGate(int gate) {
      if (operands.size() > Recurrence.PEEPHOLES) {
        read(operands.get(Recurrence.PEEPHOLES), product, direction, (long) gate * hidden);
        for (int i = 0; i < hidden; i++) {
          gates[gate][i] += product[i] * c[i];
        }
      }
      return finishGate(gate, 0);
    }

    private float[] finishGate(int gate, int activation) {
      addProduct(gates[gate], h, gate);
      activate(activation, gates[gate]);
      return gates[gate];
    }

    /** Adds a row of weights at a time, which is the form that the JVM vectorises. */
    private void addProduct(float[] sums, float[] state, int gate) {
      Elements weights = operands.get(1);
      long first = index(weights, direction, 0, (long) gate * hidden);
      float[] row = weightRow;
      for (int k = 0; k < hidden; k++) {
        weights.read(first + k * weights.stride(1), row);
        float factor = state[k];
        for (int i = 0; i < row.length; i++) {
          sums[i] += factor * row[i];
        }
      }
    }

    private void activate(int activation, float[] values) {
      for (OpCall function : activations.get(activation)) {
        if (function.op() instanceof Unary unary) {
          FloatRows.apply(
              unary, unary.parameter(function, 0), unary.parameter(function, 1), values, hidden);
        } else {
          Tensor mapped = function.evaluate(List.of(Tensor.of(values, hidden)));
          System.arraycopy(mapped.toFloatArray(), 0, values, 0, hidden);
        }
      }
    }

    private void write(float[] state, long position, long row) {
      result.write(index(result, position, row, direction), state);
    }

    private static void read(Elements source, float[] target, long... position) {
      source.read(index(source, position), target);
    }

    private static long index(Elements tensor, long... position) {
      long index = tensor.layout().offset();
      for (int axis = 0; axis < position.length; axis++) {
        index += position[axis] * tensor.stride(axis);
      }
      return index;
    }
  }
}
