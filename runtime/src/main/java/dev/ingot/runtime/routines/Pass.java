package dev.ingot.runtime.routines;

import dev.ingot.runtime.x86.Place.Memory;
import dev.ingot.runtime.x86.Place.Register;
import dev.ingot.runtime.x86.VectorOp;
import dev.ingot.tensor.ElementType;
import java.util.List;

/**
 * Runs a pointwise chain over a block in one pass. With an empty chain it copies floats bit for
 * bit. The count is the number of lines, and its own address is the source's.
 *
 * @param type of the source: {@code f32}, or a {@code bool} or an integer of up to 32 bits that
 *     becomes one
 * @param source whose columns are adjacent or, for floats, all one element
 */
public record Pass(long rows, long columns, ElementType type, Strides source, Epilogue epilogue)
    implements Routine {
  private static final Register SOURCE = Register.RSI;
  private static final int VECTORS = 6;

  @Override
  public void emit(Code code) {
    code.load(SOURCE, epilogue.addressAfter(code, 0));
    int group = VECTORS * code.isa().lanes();
    int together = (int) Math.min(rows, Math.max(1, VECTORS / code.isa().vectors(columns)));
    code.repeat(
        code.count(),
        () -> {
          code.repeat(rows / together, Register.RDX, () -> rows(code, together, group));
          if (rows % together > 0) {
            rows(code, (int) (rows % together), group);
          }
          advance(code, 1, -rows, 0);
        });
  }

  private void rows(Code code, int count, int group) {
    Columns.sweep(
        code,
        columns,
        group,
        width -> {
          List<Cell> cells = Cell.block(code.isa(), 1, count, width);
          cells.forEach(cell -> load(code, cell));
          epilogue.finish(code, cells);
        },
        moved -> advance(code, 0, 0, moved));
    advance(code, 0, count, 0);
  }

  private void load(Code code, Cell cell) {
    Memory place = SOURCE.at(cell.offset(source));
    VectorOp op =
        switch (type) {
          case F32 -> source.column() == 0 ? VectorOp.BROADCAST : VectorOp.LOAD;
          case I32 -> VectorOp.LOAD;
          case I8 -> VectorOp.LOAD_SIGNED_BYTES;
          case U8, BOOL -> VectorOp.LOAD_UNSIGNED_BYTES;
          default -> throw new IllegalArgumentException("no code is generated for " + type);
        };
    code.emit(op, cell.register(), place);
    if (type != ElementType.F32) {
      code.emit(VectorOp.FROM_INTS, cell.register(), cell.register());
    }
    if (type == ElementType.BOOL) {
      code.emit(VectorOp.MIN, cell.register(), cell.register(), code.constant(1));
    }
  }

  private void advance(Code code, long lines, long rowCount, long columnCount) {
    code.add(SOURCE, source.offset(lines, rowCount, columnCount));
    epilogue.advance(code, lines, rowCount, columnCount);
  }
}
