package dev.ingot.runtime.jit.rows;

import dev.ingot.runtime.isa.Place.Memory;
import dev.ingot.runtime.isa.Place.Register;
import dev.ingot.runtime.isa.VectorEmitter;
import dev.ingot.runtime.jit.Code;
import dev.ingot.runtime.jit.Columns;
import dev.ingot.runtime.jit.JitKernel;
import dev.ingot.runtime.jit.KernelSize;
import dev.ingot.runtime.jit.RowLoop;
import dev.ingot.runtime.jit.SizeArguments;
import dev.ingot.runtime.jit.SizedJitKernel;
import dev.ingot.runtime.jit.StrideSizes;
import dev.ingot.runtime.jit.Strides;
import dev.ingot.runtime.jit.TilePointer;

/**
 * Copies a block of floats between any strides. Where the source's rows and the result's columns
 * are adjacent, it turns eight columns by four rows at a time in registers. The count is the number
 * of lines, and the addresses are the result's and the source's.
 */
public record Transposition(RowLoop rows, Columns columns, StrideSizes source, StrideSizes result)
    implements JitKernel {

  private static final int ROWS = VectorEmitter.TRANSPOSED_ROWS;
  private static final int COLUMNS = VectorEmitter.TRANSPOSED_COLUMNS;
  private static final Register SOURCE = Register.R5;
  private static final Register RESULT = Register.R6;

  private static final KernelSize ADJACENT = KernelSize.fixed(Float.BYTES);

  /** The stride of dense rows of two floats, as a shuffle of two groups of channels writes. */
  private static final KernelSize PAIRS = KernelSize.fixed(2L * Float.BYTES);

  public static SizedJitKernel of(long rows, long columns, Strides source, Strides result) {
    SizeArguments sizes = new SizeArguments();
    return sizes.to(
        new Transposition(
            RowLoop.of(sizes, rows, ROWS),
            Columns.of(sizes, columns, COLUMNS),
            pass(sizes, source),
            columns == 2 && result.row() == PAIRS.factor() && result.column() == Float.BYTES
                ? new StrideSizes(sizes.pass(result.line()), PAIRS, ADJACENT)
                : pass(sizes, result)));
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
    rows.sweep(code, height -> strip(code, height), this::advance);
  }

  private void strip(Code code, int height) {
    boolean adjacent = source.row().equals(ADJACENT) && result.column().equals(ADJACENT);
    columns.sweep(
        code,
        width -> {
          TilePointer from = TilePointer.load(code, Register.R0, SOURCE, source);
          TilePointer to = TilePointer.load(code, Register.R3, RESULT, result);
          if (adjacent && width == COLUMNS) {
            code.vector()
                .transpose(column -> from.at(0, 0, column), row -> to.at(0, row, 0), height);
          } else if (adjacent && height == ROWS && result.row().equals(PAIRS)) {
            code.vector().interleave(column -> from.at(0, 0, column), to.at(0, 0, 0));
          } else {
            copySingly(code, from, to, height, width);
          }
        },
        moved -> advance(code, KernelSize.ZERO, KernelSize.ZERO, moved));
  }

  private static void copySingly(
      Code code, TilePointer from, TilePointer to, int height, int width) {
    for (int row = 0; row < height; row++) {
      for (int column = 0; column < width; column++) {
        Memory element = from.at(0, row, column);
        code.vector().copyFloat(to.at(0, row, column), element);
      }
    }
  }

  private void advance(Code code, KernelSize lines, KernelSize rowCount, KernelSize columnCount) {
    source.advance(code, SOURCE, lines, rowCount, columnCount);
    result.advance(code, RESULT, lines, rowCount, columnCount);
  }
}
