package dev.ingot.ir.op;

import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntToDoubleFunction;

/** The reference evaluation of a {@link Recurrence}, for one row of the batch in one direction. */
final class RecurrentCell {
  private final Recurrence op;
  private final Evaluation in;
  private final int row;
  private final int direction;
  private final int batch;
  private final int directions;
  private final int hidden;
  private double[] h;

  /** An LSTM's cell state. */
  private double[] c = {};

  RecurrentCell(Recurrence op, Evaluation in, int row, int direction) {
    this.op = op;
    this.in = in;
    this.row = row;
    this.direction = direction;
    batch = (int) in.shape()[1];
    directions = (int) in.shape()[2];
    hidden = (int) in.shape()[3];
    h = read(2, direction * batch + row);
    if (op == Recurrence.LSTM) {
      c = read(3, direction * batch + row);
    }
  }

  /** Takes all steps, and writes this cell's part of the result. */
  void run(Tensor y) {
    int steps = (int) in.operand(0).size(0);
    Tensor mask = in.count() > op.mask() ? in.operand(op.mask()) : Tensor.scalar(1f);
    Tensor active = Offsets.broadcast(mask, new long[] {steps, batch});
    for (int taken = 0; taken < steps; taken++) {
      int step = in.get(Recurrence.DIRECTION).reverses(direction) ? steps - 1 - taken : taken;
      if (active.getDouble(step * batch + row) != 0) {
        h =
            switch (op) {
              case RNN -> activate(0, gate(step, 0, h));
              case GRU -> gru(step);
              case LSTM -> lstm(step);
            };
      }
      write(y, step, h);
    }
    write(y, steps, h);
    write(y, steps + 1, c);
  }

  private double[] gru(int step) {
    double[] update = activate(0, gate(step, 0, h));
    double[] reset = activate(0, gate(step, 1, h));
    double[] bias = read(3, direction);
    double[] input = input(step, 2);
    boolean after = in.get(Recurrence.RESET_AFTER);
    double[] product = matmul(2, after ? h : each(i -> reset[i] * h[i]));
    double[] candidate =
        activate(1, each(i -> input[i] + (after ? reset[i] : 1) * (product[i] + bias[i])));
    return each(i -> (1 - update[i]) * candidate[i] + update[i] * h[i]);
  }

  private double[] lstm(int step) {
    double[] input = peepingGate(step, 0);
    double[] forget = in.get(Recurrence.COUPLED) ? each(i -> 1 - input[i]) : peepingGate(step, 2);
    double[] candidate = activate(1, gate(step, 3, h));
    c = each(i -> forget[i] * c[i] + input[i] * candidate[i]);
    double[] output = peepingGate(step, 1);
    double[] shown = activate(2, c);
    return each(i -> output[i] * shown[i]);
  }

  private double[] peepingGate(int step, int gate) {
    double[] sums = gate(step, gate, h);
    if (in.count() <= Recurrence.PEEPHOLES) {
      return activate(0, sums);
    }
    double[] peephole = read(Recurrence.PEEPHOLES, direction * 3 + gate);
    return activate(0, each(i -> sums[i] + peephole[i] * c[i]));
  }

  private double[] gate(int step, int gate, double[] state) {
    double[] input = input(step, gate);
    double[] product = matmul(gate, state);
    return each(i -> input[i] + product[i]);
  }

  private double[] input(int step, int gate) {
    return read(0, line(step) * op.gates() + gate);
  }

  private double[] matmul(int gate, double[] state) {
    Tensor weights = in.operand(1);
    int first = (direction * op.gates() + gate) * hidden;
    return each(
        i -> {
          double sum = 0;
          for (int k = 0; k < hidden; k++) {
            sum += state[k] * weights.getDouble((first + i) * hidden + k);
          }
          return sum;
        });
  }

  private double[] activate(int index, double[] values) {
    Tensor x = Tensor.zeros(ElementType.F32, hidden);
    for (int i = 0; i < hidden; i++) {
      x.setDouble(i, values[i]);
    }
    for (OpCall function : op.activation(in.call(), index)) {
      x = function.evaluate(List.of(x));
    }
    return each(x::getDouble);
  }

  /** Reads the run of {@code hidden} elements that has the number {@code line} in an operand. */
  private double[] read(int operand, int line) {
    return each(i -> in.operand(operand).getDouble(line * hidden + i));
  }

  private void write(Tensor y, int step, double[] state) {
    for (int i = 0; i < state.length; i++) {
      y.setDouble(line(step) * hidden + i, state[i]);
    }
  }

  private int line(int step) {
    return (step * batch + row) * directions + direction;
  }

  private double[] each(IntToDoubleFunction element) {
    double[] values = new double[hidden];
    Arrays.setAll(values, element);
    return values;
  }
}
