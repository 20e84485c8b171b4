package dev.ingot.runtime.routines;

import dev.ingot.runtime.x86.Assembler;
import dev.ingot.runtime.x86.Assembler.Width;
import dev.ingot.runtime.x86.Place.Register;
import dev.ingot.runtime.x86.Place.Vector;
import dev.ingot.runtime.x86.VectorOp;

/**
 * Copies a block of floats between any strides. Where the source's rows and the result's columns
 * are adjacent, it turns eight columns by four rows at a time in registers. The count is the number
 * of lines, and the addresses are the result's and the source's.
 */
public record Transposition(long rows, long columns, Strides source, Strides result)
    implements Routine {
  private static final int ROWS = 4;
  private static final int COLUMNS = 8;
  private static final Register SOURCE = Register.RSI;
  private static final Register RESULT = Register.RDI;
  private static final Vector NONE = new Vector(0);

  @Override
  public void emit(Code code) {
    code.load(RESULT, code.address(0));
    code.load(SOURCE, code.address(1));
    code.repeat(
        code.count(),
        () -> {
          code.repeat(rows / ROWS, Register.RDX, () -> strip(code, ROWS));
          if (rows % ROWS > 0) {
            strip(code, (int) (rows % ROWS));
          }
          advance(code, 1, -rows, 0);
        });
  }

  private void strip(Code code, int height) {
    boolean adjacent = source.row() == Float.BYTES && result.column() == Float.BYTES;
    Columns.sweep(
        code,
        columns,
        COLUMNS,
        width -> {
          if (adjacent && width == COLUMNS) {
            turn(code.assembler(), height);
          } else {
            copySingly(code, height, width);
          }
        },
        moved -> advance(code, 0, 0, moved));
    advance(code, 0, height, 0);
  }

  /** Columns {@code c} and {@code c + 4} share a register, and each half turns by itself. */
  private void turn(Assembler out, int height) {
    int none = Assembler.NO_IMMEDIATE;
    for (int column = 0; column < ROWS; column++) {
      Vector pair = new Vector(column);
      out.emit(VectorOp.LOAD, Width.XMM, pair, NONE, SOURCE.at(column * source.column()), none);
      out.emit(
          VectorOp.INSERT_HALF,
          Width.YMM,
          pair,
          pair,
          SOURCE.at((column + ROWS) * source.column()),
          1);
    }
    for (int i = 0; i < ROWS; i++) {
      VectorOp op = i < 2 ? VectorOp.INTERLEAVE_LOW : VectorOp.INTERLEAVE_HIGH;
      int left = i % 2 * 2;
      out.emit(op, Width.YMM, new Vector(ROWS + i), new Vector(left), new Vector(left + 1), none);
    }
    for (int row = 0; row < height; row++) {
      int left = ROWS + row / 2 * 2;
      int order = row % 2 == 0 ? 0b01_00_01_00 : 0b11_10_11_10;
      Vector turned = new Vector(row);
      out.emit(VectorOp.SHUFFLE, Width.YMM, turned, new Vector(left), new Vector(left + 1), order);
      out.emit(VectorOp.STORE, Width.YMM, turned, NONE, RESULT.at(row * result.row()), none);
    }
  }

  private void copySingly(Code code, int height, int width) {
    for (int row = 0; row < height; row++) {
      for (int column = 0; column < width; column++) {
        code.narrow(VectorOp.LOAD_FLOAT, NONE, NONE, SOURCE.at(source.offset(0, row, column)));
        code.narrow(VectorOp.STORE_FLOAT, NONE, NONE, RESULT.at(result.offset(0, row, column)));
      }
    }
  }

  private void advance(Code code, long lines, long rowCount, long columnCount) {
    code.add(SOURCE, source.offset(lines, rowCount, columnCount));
    code.add(RESULT, result.offset(lines, rowCount, columnCount));
  }
}
