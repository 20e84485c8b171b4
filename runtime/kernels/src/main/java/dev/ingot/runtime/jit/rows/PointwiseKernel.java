package dev.ingot.runtime.jit.rows;

import dev.ingot.runtime.isa.Isa;
import dev.ingot.runtime.isa.Place.Memory;
import dev.ingot.runtime.isa.Place.Register;
import dev.ingot.runtime.isa.UnaryVectorOp;
import dev.ingot.runtime.isa.VectorLoad;
import dev.ingot.runtime.isa.VectorOp;
import dev.ingot.runtime.jit.Code;
import dev.ingot.runtime.jit.Columns;
import dev.ingot.runtime.jit.Epilogue;
import dev.ingot.runtime.jit.EpilogueCode;
import dev.ingot.runtime.jit.JitKernel;
import dev.ingot.runtime.jit.KernelSize;
import dev.ingot.runtime.jit.RowLoop;
import dev.ingot.runtime.jit.SizeArguments;
import dev.ingot.runtime.jit.SizedJitKernel;
import dev.ingot.runtime.jit.StrideSizes;
import dev.ingot.runtime.jit.Strides;
import dev.ingot.runtime.jit.TilePointer;
import dev.ingot.runtime.jit.TileRegister;
import dev.ingot.tensor.ElementType;
import java.util.List;

/**
 * Runs post-ops over a block in one pass. Without any it copies floats bit for bit. The count is
 * the number of lines, and its own address is the source's.
 *
 * @param type of the source: {@code f32}, or a {@code bool} or an integer of up to 32 bits that
 *     becomes one
 * @param rows in tiles of several if they are short
 */
public record PointwiseKernel(
    RowLoop rows, Columns columns, ElementType type, StrideSizes source, EpilogueCode epilogue)
    implements JitKernel {

  private static final Register SOURCE = Register.R5;
  private static final int VECTORS = 6;

  /** Takes a source whose columns are adjacent or, for floats, all one element. */
  public static SizedJitKernel of(
      Isa isa, long rows, long columns, ElementType type, Strides source, Epilogue epilogue) {
    SizeArguments sizes = new SizeArguments();
    int tileRows = (int) Math.min(rows, Math.max(1, VECTORS / isa.vectors(columns)));
    return sizes.to(
        new PointwiseKernel(
            RowLoop.of(sizes, rows, tileRows),
            Columns.of(sizes, columns, VECTORS * isa.lanes()),
            type,
            sizes.pass(source),
            EpilogueCode.of(sizes, epilogue)));
  }

  @Override
  public void emit(Code code) {
    code.load(SOURCE, epilogue.addressAfter(code, 0));
    rows.sweep(code, count -> tile(code, count), this::advance);
  }

  private void tile(Code code, int count) {
    columns.sweep(
        code,
        width -> {
          List<TileRegister> cells = TileRegister.block(code.isa(), 1, count, width);
          TilePointer tile = TilePointer.load(code, Register.R0, SOURCE, source);
          cells.forEach(cell -> load(code, cell, tile.at(cell)));
          epilogue.finish(code, cells);
        },
        moved -> advance(code, KernelSize.ZERO, KernelSize.ZERO, moved));
  }

  private void load(Code code, TileRegister cell, Memory place) {
    VectorLoad how =
        switch (type) {
          case F32 -> source.column().isZero() ? VectorLoad.BROADCAST : VectorLoad.WHOLE;
          case I32 -> VectorLoad.WHOLE;
          case I8 -> VectorLoad.SIGNED_BYTES;
          case U8, BOOL -> VectorLoad.UNSIGNED_BYTES;
          default -> throw new IllegalArgumentException("no code is generated for " + type);
        };
    code.load(how, cell.register(), place);
    if (type != ElementType.F32) {
      code.emit(UnaryVectorOp.FROM_INTS, cell.register(), cell.register());
    }
    if (type == ElementType.BOOL) {
      code.emit(VectorOp.MIN, cell.register(), cell.register(), code.constant(1));
    }
  }

  private void advance(Code code, KernelSize lines, KernelSize rowCount, KernelSize columnCount) {
    source.advance(code, SOURCE, lines, rowCount, columnCount);
    epilogue.advance(code, lines, rowCount, columnCount);
  }
}
