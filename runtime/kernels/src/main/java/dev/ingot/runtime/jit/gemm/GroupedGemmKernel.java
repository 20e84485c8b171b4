package dev.ingot.runtime.jit.gemm;

import dev.ingot.runtime.isa.Isa;
import dev.ingot.runtime.isa.Place.Register;
import dev.ingot.runtime.isa.Place.Vector;
import dev.ingot.runtime.isa.VectorOp;
import dev.ingot.runtime.jit.Code;
import dev.ingot.runtime.jit.EpilogueCode;
import dev.ingot.runtime.jit.JitKernel;
import dev.ingot.runtime.jit.KernelSize;
import dev.ingot.runtime.jit.SizedJitKernel;
import dev.ingot.runtime.jit.Taps;
import dev.ingot.runtime.jit.TileRegister;
import java.util.List;
import java.util.stream.IntStream;

/**
 * The form of {@link GemmKernel} for a grouped convolution with several groups in each vector. No
 * zero is multiplied, so a NaN stays within its group.
 *
 * <p>A vector of the source is multiplied lane by lane with one vector of weights for each channel
 * of a group. Lane {@code i} of sum number {@code d} is what channel {@code i} adds to the result's
 * channel {@code i ^ d}. So lanes are exchanged once for each tile, after all taps.
 *
 * <p>Its own addresses are those of {@link GemmKernel}. It prefetches no weights, which are few.
 *
 * @param pixelBytes between two pixels of the source
 * @param group the channels of a group, in both source and result: a power of two
 */
public record GroupedGemmKernel(
    int rows, int columns, int lines, Taps taps, long pixelBytes, int group, EpilogueCode epilogue)
    implements JitKernel {
  private static final Register WEIGHTS = Register.R2;
  private static final Register TILE_OFFSET = Register.R3;
  private static final Register SOURCE = Register.R5;
  private static final Register LINE = Register.R7;
  private static final Register LINES_LEFT = Register.R9;
  private static final Register TILES_LEFT = Register.R10;

  /** Turns a call of {@link GemmKernel} for at most one vector of columns into this kernel. */
  public static SizedJitKernel of(SizedJitKernel call, int group) {
    GemmKernel plain = (GemmKernel) call.jitKernel();
    TileSums sums = plain.sums();
    return new SizedJitKernel(
        new GroupedGemmKernel(
            sums.rows(),
            sums.columns(),
            sums.lines(),
            sums.taps(),
            sums.source().row().factor(),
            group,
            plain.epilogue()),
        call.sizes());
  }

  /** Returns the most rows of a tile. Each takes a register for its source besides its sums. */
  public static int maxRows(Isa isa, int group) {
    return Math.min(GemmKernel.maxRows(isa, isa.lanes()), (isa.registers() - 1) / (group + 1));
  }

  @Override
  public void emit(Code code) {
    List<TileRegister> cells = TileRegister.block(code.isa(), 1, rows, columns);
    code.load(TILES_LEFT, code.count());
    code.clear(TILE_OFFSET);
    code.repeat(
        TILES_LEFT,
        () -> {
          epilogue.beginSums(code, cells);
          epilogue.prefetch(code, cells);
          for (int register = rows; register < rows * group; register++) {
            code.fill(new Vector(register), 0);
          }
          code.load(WEIGHTS, epilogue.addressAfter(code, 0));
          code.scalar().loadAddress(LINE, epilogue.addressAfter(code, 2));
          code.repeat(lines, LINES_LEFT, () -> sumLine(code));
          addDiagonals(code);
          epilogue.finishSums(code, cells);
          epilogue.advance(code, KernelSize.ZERO, KernelSize.fixed(rows), KernelSize.ZERO);
          code.add(TILE_OFFSET, pixelBytes * rows * taps.stride());
        });
  }

  private void sumLine(Code code) {
    code.withLine(
        SOURCE,
        LINE.at(0),
        TILE_OFFSET,
        () -> {
          for (int tap = 0; tap < taps.count(); tap++) {
            sumTap(code, tap);
          }
        });
    code.add(LINE, Long.BYTES);
    code.add(WEIGHTS, (long) taps.count() * group * code.isa().vectorBytes());
  }

  private void sumTap(Code code, int tap) {
    int[] covered =
        IntStream.range(0, rows).filter(row -> taps.covers(taps.pixel(row, tap))).toArray();
    for (int row : covered) {
      code.load(pixel(row), SOURCE.at(taps.pixel(row, tap) * pixelBytes));
    }
    Vector weights = code.temporary(0);
    for (int diagonal = 0; diagonal < group; diagonal++) {
      code.load(weights, WEIGHTS.at(((long) tap * group + diagonal) * code.isa().vectorBytes()));
      for (int row : covered) {
        code.emit(VectorOp.ADD_PRODUCT, sum(row, diagonal), pixel(row), weights);
      }
    }
  }

  /** Halves the number of sums in each round, until the first holds the results. */
  private void addDiagonals(Code code) {
    for (int distance = group / 2; distance > 0; distance /= 2) {
      for (int diagonal = 0; diagonal < distance; diagonal++) {
        for (int row = 0; row < rows; row++) {
          Vector other = sum(row, diagonal + distance);
          code.vector().swapLanes(other, other, distance);
          code.emit(VectorOp.ADD, sum(row, diagonal), sum(row, diagonal), other);
        }
      }
    }
  }

  private Vector sum(int row, int diagonal) {
    return new Vector(diagonal * rows + row);
  }

  private Vector pixel(int row) {
    return new Vector(group * rows + row);
  }
}
