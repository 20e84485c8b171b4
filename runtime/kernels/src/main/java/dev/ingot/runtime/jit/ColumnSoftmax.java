package dev.ingot.runtime.jit;

import dev.ingot.runtime.isa.Place;
import dev.ingot.runtime.isa.Place.Register;
import dev.ingot.runtime.isa.Place.Vector;
import dev.ingot.runtime.isa.VectorOp;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;

/**
 * Replaces each column of a dense matrix by the exponentials of its distances from its maximum.
 * They become a softmax when multiplied by the reciprocals of their sums, which it stores too. The
 * count is the number of rows, and the addresses are the matrix's and the reciprocals'.
 *
 * @param vectors the width of a row, at most {@link Multiply#maxVectors}
 */
public record ColumnSoftmax(int vectors) implements JitKernel {
  private static final Register ROW = Register.R5;

  @Override
  public void emit(Code code) {
    Transcendentals functions = new Transcendentals(code);
    Vector value = new Vector(2 * vectors);
    for (int v = 0; v < vectors; v++) {
      Fold.MAX.begin(code, maximum(v));
      Fold.SUM.begin(code, sum(v));
    }
    // A NaN that the maximum loses still reaches the sum.
    eachRow(code, v -> code.emit(VectorOp.MAX, maximum(v), maximum(v), place(code, v)));
    eachRow(
        code,
        v -> {
          code.load(value, place(code, v));
          code.emit(VectorOp.SUB, value, value, maximum(v));
          functions.expOfNegative(value);
          code.store(place(code, v), value);
          code.emit(VectorOp.ADD, sum(v), sum(v), value);
        });
    code.load(ROW, code.address(1));
    for (int v = 0; v < vectors; v++) {
      code.emit(VectorOp.DIV, value, code.fill(value, 1), sum(v));
      code.store(place(code, v), value);
    }
  }

  private void eachRow(Code code, IntConsumer body) {
    code.load(ROW, code.address(0));
    code.load(Register.R1, code.count());
    code.repeat(
        Register.R1,
        () -> {
          IntStream.range(0, vectors).forEach(body);
          code.add(ROW, (long) vectors * code.isa().vectorBytes());
        });
  }

  private static Place.Memory place(Code code, int vector) {
    return ROW.at((long) vector * code.isa().vectorBytes());
  }

  private static Vector maximum(int vector) {
    return new Vector(vector);
  }

  private Vector sum(int vector) {
    return new Vector(vectors + vector);
  }
}
