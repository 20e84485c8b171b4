package dev.ingot.runtime.jit.rows;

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
 * Sums a few matrices, each times a weight: one position of an interpolation. The count is the
 * number of rows. Its own addresses are the weights' and each matrix's, whose columns are adjacent.
 */
public record Blend(int sources, Columns columns, KernelSize rowBytes, EpilogueCode epilogue)
    implements JitKernel {
  private static final Register SOURCE = Register.R5;
  private static final Register WEIGHTS = Register.R2;
  private static final Register OFFSET = Register.R3;
  private static final int VECTORS = 6;

  public static SizedJitKernel of(
      Isa isa, int sources, long columns, long rowBytes, Epilogue epilogue) {
    SizeArguments sizes = new SizeArguments();
    return sizes.to(
        new Blend(
            sources,
            Columns.of(sizes, columns, VECTORS * isa.lanes()),
            sizes.pass(rowBytes),
            EpilogueCode.of(sizes, epilogue)));
  }

  @Override
  public void emit(Code code) {
    code.load(WEIGHTS, epilogue.addressAfter(code, 0));
    code.clear(OFFSET);
    code.repeat(
        code.count(),
        () -> {
          columns.sweepRow(code, OFFSET, epilogue, cells -> blend(code, cells));
          code.add(OFFSET, rowBytes);
          epilogue.advance(code, KernelSize.ZERO, KernelSize.fixed(1), KernelSize.ZERO);
        });
  }

  private void blend(Code code, List<TileRegister> cells) {
    Vector weight = code.temporary(0);
    for (int i = 0; i < sources; i++) {
      code.broadcast(weight, WEIGHTS.at((long) i * Float.BYTES));
      code.load(SOURCE, epilogue.addressAfter(code, 1 + i));
      code.scalar().add(SOURCE, OFFSET);
      for (TileRegister cell : cells) {
        code.emit(
            i == 0 ? VectorOp.MUL : VectorOp.ADD_PRODUCT,
            cell.register(),
            weight,
            SOURCE.at(cell.column() * Float.BYTES));
      }
    }
    epilogue.finish(code, cells);
  }
}
