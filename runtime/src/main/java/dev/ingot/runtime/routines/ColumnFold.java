package dev.ingot.runtime.routines;

import dev.ingot.runtime.x86.Place.Register;
import java.util.List;

/**
 * Folds the rows of a matrix into one. The count is the number of rows, and its own address is the
 * source's, whose columns are adjacent.
 */
public record ColumnFold(Fold fold, long columns, long rowBytes, Epilogue epilogue)
    implements Routine {
  private static final Register SOURCE = Register.RSI;
  private static final Register TOP = Register.RDI;

  @Override
  public void emit(Code code) {
    code.load(TOP, epilogue.addressAfter(code, 0));
    Columns.sweep(
        code,
        columns,
        (code.isa().registers() - Code.TEMPORARIES) * code.isa().lanes(),
        width -> foldColumns(code, Cell.block(code.isa(), 1, 1, width)),
        moved -> {
          code.add(TOP, moved * Float.BYTES);
          epilogue.advance(code, 0, 0, moved);
        });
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
          code.add(SOURCE, rowBytes);
        });
    epilogue.finish(code, cells);
  }
}
