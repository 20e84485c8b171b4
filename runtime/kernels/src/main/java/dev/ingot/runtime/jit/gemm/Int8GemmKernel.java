package dev.ingot.runtime.jit.gemm;

import dev.ingot.runtime.isa.DotProduct;
import dev.ingot.runtime.isa.Place.Memory;
import dev.ingot.runtime.isa.Place.Register;
import dev.ingot.runtime.isa.Place.Vector;
import dev.ingot.runtime.isa.UnaryVectorOp;
import dev.ingot.runtime.isa.VectorOp;
import dev.ingot.runtime.jit.Code;
import dev.ingot.runtime.jit.EpilogueCode;
import dev.ingot.runtime.jit.JitKernel;
import dev.ingot.runtime.jit.KernelSize;
import dev.ingot.runtime.jit.SizedJitKernel;
import dev.ingot.runtime.jit.TileRegister;
import java.util.List;

/**
 * The int8 form of {@link GemmKernel}: {@code u8} less a zero point, by {@code i8}. Four channels
 * take the place of one float, and the exact sums become floats ahead of the epilogue. As {@code Σ
 * (a - z) w} is {@code Σ a w - z Σ w}, the zero point only sets where the sums begin.
 *
 * <p>Its own addresses are those of {@link GemmKernel}, then that of minus the sum of each column's
 * weights, and that of the zero point.
 */
public record Int8GemmKernel(TileSums sums, int offset, EpilogueCode epilogue)
    implements JitKernel {
  private static final Register TILES_LEFT = Register.R10;
  private static final Register COLUMN_SUMS = Register.R11;
  private static final int EACH_BYTE = 0x01010101;

  /**
   * Turns a call of {@link GemmKernel}, whose floats stand for four bytes each, into this kernel.
   *
   * @param sumsPadding whether the padding is multiplied too, which a zero point makes necessary
   */
  public static SizedJitKernel of(
      SizedJitKernel call, DotProduct instruction, boolean sumsPadding) {
    GemmKernel floats = (GemmKernel) call.jitKernel();
    TileSums sums = floats.sums().of(new TileSums.Bytes(instruction, sumsPadding));
    return new SizedJitKernel(
        new Int8GemmKernel(sums, instruction.offset(), floats.epilogue()), call.sizes());
  }

  @Override
  public void emit(Code code) {
    List<TileRegister> cells = TileRegister.block(code.isa(), 1, sums.rows(), sums.columns());
    Memory zeroPoint = code.spill(1);
    spreadZeroPoint(code, zeroPoint);
    code.load(COLUMN_SUMS, epilogue.addressAfter(code, 2 + sums.lines()));
    code.load(TILES_LEFT, code.count());
    code.load(TileSums.AHEAD, epilogue.addressAfter(code, 1));
    code.clear(TileSums.TILE_OFFSET);
    code.repeat(
        TILES_LEFT,
        () -> {
          begin(code, cells, zeroPoint);
          epilogue.prefetch(code, cells);
          sums.emit(code, epilogue.addressAfter(code, 0), epilogue.addressAfter(code, 2));
          cells.forEach(
              cell -> code.emit(UnaryVectorOp.FROM_INTS, cell.register(), cell.register()));
          epilogue.finish(code, cells);
          epilogue.advance(code, KernelSize.ZERO, KernelSize.fixed(sums.rows()), KernelSize.ZERO);
          sums.advance(code);
        });
  }

  /** Stores the zero point as the padding's bytes, and less the offset as each lane's integer. */
  private void spreadZeroPoint(Code code, Memory integers) {
    Vector zero = new Vector(0);
    Vector padding = new Vector(1);
    code.load(Register.R0, epilogue.addressAfter(code, 3 + sums.lines()));
    code.broadcast(zero, Register.R0.at(0));
    code.emit(VectorOp.AND, zero, zero, code.bits(0xFF));
    code.emit(VectorOp.MUL_INTS, padding, zero, code.bits(EACH_BYTE));
    code.store(TileSums.padding(code), padding);
    code.emit(VectorOp.ADD_INTS, zero, zero, code.bits(-offset));
    code.store(integers, zero);
  }

  private void begin(Code code, List<TileRegister> cells, Memory zeroPoint) {
    int vectors = cells.size() / sums.rows();
    code.load(code.temporary(0), zeroPoint);
    for (int i = 0; i < cells.size(); i++) {
      TileRegister cell = cells.get(i);
      if (i < vectors) {
        Memory columnSums = COLUMN_SUMS.at(cell.column() * Integer.BYTES);
        code.emit(VectorOp.MUL_INTS, cell.register(), code.temporary(0), columnSums);
      } else {
        code.load(cell.register(), cells.get(i % vectors).register());
      }
    }
  }
}
