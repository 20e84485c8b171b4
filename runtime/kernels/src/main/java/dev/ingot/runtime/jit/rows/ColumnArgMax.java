package dev.ingot.runtime.jit.rows;

import dev.ingot.runtime.isa.FloatPredicate;
import dev.ingot.runtime.isa.Isa;
import dev.ingot.runtime.isa.Place.Register;
import dev.ingot.runtime.isa.Place.Vector;
import dev.ingot.runtime.isa.VectorOp;
import dev.ingot.runtime.jit.Code;
import dev.ingot.runtime.jit.Columns;
import dev.ingot.runtime.jit.Epilogue;
import dev.ingot.runtime.jit.EpilogueCode;
import dev.ingot.runtime.jit.JitKernel;
import dev.ingot.runtime.jit.KernelSize;
import dev.ingot.runtime.jit.SizeArguments;
import dev.ingot.runtime.jit.SizedJitKernel;
import dev.ingot.runtime.jit.TileRegister;
import java.util.List;

/**
 * Gives for each column, as a float, the first row that has its largest element. A NaN counts as
 * the largest. The count is the number of rows, and its own address is that of the last row.
 *
 * <p>The search goes from the last row to the first, so that the earlier of two equal elements
 * wins. A column's result grows by one in each row, and starts again at zero where it finds a
 * winner.
 */
public record ColumnArgMax(Columns columns, KernelSize rowBytes, EpilogueCode epilogue)
    implements JitKernel {
  /** The vectors of columns that are searched together. Each takes two registers. */
  private static final int VECTORS = 4;

  private static final Register ROW = Register.R5;
  private static final Register LAST_ROW = Register.R6;
  private static final Vector ELEMENT = new Vector(2 * VECTORS);
  private static final Vector NEGATIVE = new Vector(2 * VECTORS + 1);

  public static SizedJitKernel of(Isa isa, long columns, long rowBytes, Epilogue epilogue) {
    SizeArguments sizes = new SizeArguments();
    return sizes.to(
        new ColumnArgMax(
            Columns.of(sizes, columns, VECTORS * isa.lanes()),
            sizes.pass(rowBytes),
            EpilogueCode.of(sizes, epilogue)));
  }

  @Override
  public void emit(Code code) {
    code.load(LAST_ROW, epilogue.addressAfter(code, 0));
    columns.sweepRow(code, LAST_ROW, epilogue, cells -> search(code, cells));
  }

  private void search(Code code, List<TileRegister> positions) {
    for (TileRegister position : positions) {
      code.fill(position.register(), 0);
      code.fill(largest(code, position), Float.NEGATIVE_INFINITY);
    }
    code.load(ROW, LAST_ROW);
    code.load(Register.R2, code.count());
    code.repeat(
        Register.R2,
        () -> {
          positions.forEach(position -> visit(code, position));
          code.add(ROW, rowBytes.times(-1));
        });
    epilogue.finish(code, positions);
  }

  private static void visit(Code code, TileRegister position) {
    code.load(ELEMENT, ROW.at(position.column() * Float.BYTES));
    code.emit(VectorOp.ADD, position.register(), position.register(), code.constant(1));
    code.compare(ELEMENT, FloatPredicate.GREATER_OR_EQUAL, largest(code, position));
    takeWinners(code, position);
    // With its sign bit set, only a NaN fails to be less than one.
    code.emit(VectorOp.OR, NEGATIVE, ELEMENT, code.bits(Integer.MIN_VALUE));
    code.compare(NEGATIVE, FloatPredicate.NOT_LESS, code.constant(1));
    takeWinners(code, position);
  }

  private static void takeWinners(Code code, TileRegister position) {
    code.blend(largest(code, position), ELEMENT);
    code.blend(position.register(), code.constant(0));
  }

  private static Vector largest(Code code, TileRegister position) {
    return new Vector(VECTORS + (int) position.column() / code.isa().lanes());
  }
}
