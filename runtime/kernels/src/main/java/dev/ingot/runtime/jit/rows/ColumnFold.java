package dev.ingot.runtime.jit.rows;

import dev.ingot.runtime.isa.Isa;
import dev.ingot.runtime.isa.Place.Register;
import dev.ingot.runtime.jit.Code;
import dev.ingot.runtime.jit.Columns;
import dev.ingot.runtime.jit.Epilogue;
import dev.ingot.runtime.jit.EpilogueCode;
import dev.ingot.runtime.jit.Fold;
import dev.ingot.runtime.jit.JitKernel;
import dev.ingot.runtime.jit.KernelSize;
import dev.ingot.runtime.jit.SizeArguments;
import dev.ingot.runtime.jit.SizedJitKernel;
import dev.ingot.runtime.jit.StrideSizes;
import dev.ingot.runtime.jit.Strides;
import dev.ingot.runtime.jit.TileRegister;
import java.util.List;

/**
 * Folds the rows of each line into one. The count is the number of rows, and its own address is the
 * source's, whose columns are adjacent.
 */
public record ColumnFold(
    Fold fold, KernelSize lines, Columns columns, StrideSizes source, EpilogueCode epilogue)
    implements JitKernel {
  private static final Register SOURCE = Register.R5;
  private static final Register TOP = Register.R6;

  public static SizedJitKernel of(
      Isa isa, Fold fold, long lines, long columns, Strides source, Epilogue epilogue) {
    SizeArguments sizes = new SizeArguments();
    int group = (isa.registers() - Code.TEMPORARIES) * isa.lanes();
    return sizes.to(
        new ColumnFold(
            fold,
            sizes.pass(lines),
            Columns.of(sizes, columns, group),
            sizes.pass(source),
            EpilogueCode.of(sizes, epilogue)));
  }

  @Override
  public void emit(Code code) {
    code.load(TOP, epilogue.addressAfter(code, 0));
    code.repeat(lines, Register.R7, () -> foldLine(code));
  }

  private void foldLine(Code code) {
    columns.sweepRow(code, TOP, epilogue, cells -> foldColumns(code, cells));
    code.add(TOP, source.line());
    epilogue.advance(code, KernelSize.fixed(1), KernelSize.ZERO, KernelSize.ZERO);
  }

  private void foldColumns(Code code, List<TileRegister> cells) {
    cells.forEach(cell -> fold.begin(code, cell.register()));
    code.load(SOURCE, TOP);
    code.load(Register.R2, code.count());
    code.repeat(
        Register.R2,
        () -> {
          cells.forEach(
              cell -> fold.add(code, cell.register(), SOURCE.at(cell.column() * Float.BYTES)));
          code.add(SOURCE, source.row());
        });
    epilogue.finish(code, cells);
  }
}
