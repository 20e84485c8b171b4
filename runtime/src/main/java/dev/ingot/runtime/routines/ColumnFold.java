package dev.ingot.runtime.routines;

import dev.ingot.runtime.x86.Place.Register;
import java.util.List;

/**
 * Folds the rows of each line into one. The count is the number of rows, and its own address is the
 * source's, whose columns are adjacent.
 */
public record ColumnFold(Fold fold, long lines, long columns, Strides source, Epilogue epilogue)
    implements Routine {
  private static final Register SOURCE = Register.RSI;
  private static final Register TOP = Register.RDI;

  @Override
  public void emit(Code code) {
    code.load(TOP, epilogue.addressAfter(code, 0));
    code.repeat(lines, Register.R8, () -> foldLine(code));
  }

  private void foldLine(Code code) {
    Columns.sweep(
        code,
        columns,
        (code.isa().registers() - Code.TEMPORARIES) * code.isa().lanes(),
        width -> foldColumns(code, Cell.block(code.isa(), 1, 1, width)),
        moved -> {
          code.add(TOP, moved * Float.BYTES);
          epilogue.advance(code, 0, 0, moved);
        });
    code.add(TOP, source.line());
    epilogue.advance(code, 1, 0, 0);
  }

  private void foldColumns(Code code, List<Cell> cells) {
    cells.forEach(cell -> fold.begin(code, cell.register()));
    code.load(SOURCE, TOP);
    code.load(Register.RDX, code.count());
    code.repeat(
        Register.RDX,
        () -> {
          cells.forEach(
              cell -> fold.add(code, cell.register(), SOURCE.at(cell.column() * Float.BYTES)));
          code.add(SOURCE, source.row());
        });
    epilogue.finish(code, cells);
  }
}
