package dev.ingot.runtime.jit;

import dev.ingot.runtime.x86.Assembler;
import dev.ingot.runtime.x86.Assembler.Width;
import dev.ingot.runtime.x86.Place.Register;
import dev.ingot.runtime.x86.Place.Vector;
import dev.ingot.runtime.x86.VectorOp;

/**
 * Copies a block of floats between any strides. Where the source's rows and the result's columns
 * are adjacent, it turns eight columns by four rows at a time in registers. The count is the number
 * of lines, and the addresses are the result's and the source's.
 *
 * @param strips the number of strips of four rows in a line
 * @param restRows the rows that follow the strips
 */
public record Transposition(
    Size strips, int restRows, Columns columns, StrideSizes source, StrideSizes result)
    implements JitKernel {

  private static final int ROWS = 4;
  private static final int COLUMNS = 8;
  private static final Register SOURCE = Register.RSI;
  private static final Register RESULT = Register.RDI;
  private static final Vector NONE = new Vector(0);

  private static final Size ADJACENT = Size.fixed(Float.BYTES);

  public static SizedJitKernel of(long rows, long columns, Strides source, Strides result) {
    SizeArguments sizes = new SizeArguments();
    return sizes.to(
        new Transposition(
            sizes.pass(rows / ROWS),
            (int) (rows % ROWS),
            Columns.of(sizes, columns, COLUMNS),
            pass(sizes, source),
            pass(sizes, result)));
  }

  /** The code knows only which neighbours are adjacent. */
  private static StrideSizes pass(SizeArguments sizes, Strides strides) {
    return new StrideSizes(
        sizes.pass(strides.line()),
        strides.row() == Float.BYTES ? ADJACENT : sizes.pass(strides.row()),
        strides.column() == Float.BYTES ? ADJACENT : sizes.pass(strides.column()));
  }

  @Override
  public void emit(Code code) {
    code.load(RESULT, code.address(0));
    code.load(SOURCE, code.address(1));
    code.repeat(
        code.count(),
        () -> {
          code.repeat(
              strips,
              Register.RDX,
              () -> {
                strip(code, ROWS);
                advance(code, Size.ZERO, Size.fixed(ROWS), Size.ZERO);
              });
          if (restRows > 0) {
            strip(code, restRows);
          }
          advance(code, Size.fixed(1), strips.times(-ROWS), Size.ZERO);
        });
  }

  private void strip(Code code, int height) {
    boolean adjacent = source.row().equals(ADJACENT) && result.column().equals(ADJACENT);
    columns.sweep(
        code,
        width -> {
          TilePointer from = TilePointer.load(code, Register.RAX, SOURCE, source);
          TilePointer to = TilePointer.load(code, Register.RBX, RESULT, result);
          if (adjacent && width == COLUMNS) {
            turn(code.assembler(), from, to, height);
          } else {
            copySingly(code, from, to, height, width);
          }
        },
        moved -> advance(code, Size.ZERO, Size.ZERO, moved));
  }

  /** Columns {@code c} and {@code c + 4} share a register, and each half turns by itself. */
  private static void turn(Assembler out, TilePointer from, TilePointer to, int height) {
    int none = Assembler.NO_IMMEDIATE;
    for (int column = 0; column < COLUMNS; column++) {
      Vector pair = new Vector(column % ROWS);
      if (column < ROWS) {
        out.emit(VectorOp.LOAD, Width.XMM, pair, NONE, from.at(0, 0, column), none);
      } else {
        out.emit(VectorOp.INSERT_HALF, Width.YMM, pair, pair, from.at(0, 0, column), 1);
      }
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
      out.emit(VectorOp.STORE, Width.YMM, turned, NONE, to.at(0, row, 0), none);
    }
  }

  private static void copySingly(
      Code code, TilePointer from, TilePointer to, int height, int width) {
    for (int row = 0; row < height; row++) {
      for (int column = 0; column < width; column++) {
        code.narrow(VectorOp.LOAD_FLOAT, NONE, NONE, from.at(0, row, column));
        code.narrow(VectorOp.STORE_FLOAT, NONE, NONE, to.at(0, row, column));
      }
    }
  }

  private void advance(Code code, Size lines, Size rowCount, Size columnCount) {
    source.advance(code, SOURCE, lines, rowCount, columnCount);
    result.advance(code, RESULT, lines, rowCount, columnCount);
  }
}
