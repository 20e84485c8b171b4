package dev.ingot.runtime.jit.attention;

import dev.ingot.runtime.isa.Isa;
import dev.ingot.runtime.isa.Place.Memory;
import dev.ingot.runtime.isa.Place.Register;
import dev.ingot.runtime.isa.VectorOp;
import dev.ingot.runtime.jit.Code;
import dev.ingot.runtime.jit.JitKernel;
import dev.ingot.runtime.jit.Strides;
import dev.ingot.runtime.jit.TileRegister;
import dev.ingot.runtime.jit.gemm.GemmKernel;
import dev.ingot.runtime.jit.gemm.TileSums;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Sums the values by the weights of an {@link AttentionBlock}. It takes a few keys at a time
 * through all tiles of the result, so that their values are read from the first-level cache.
 *
 * <p>The addresses are the summary, the weights, the values, and the sums, whose rows are whole
 * vectors.
 *
 * @param width the floats of a value
 * @param valueBytes the distance between values
 */
public record AttentionMix(AttentionBlock block, int width, long valueBytes) implements JitKernel {
  private static final int CHUNK_BYTES = 16 << 10;
  private static final int MAX_CHUNK = 64;
  private static final int MAX_PANEL_VECTORS = 8;

  private static final Register KEYS_LEFT = Register.R10;
  private static final Register VALUES = Register.R11;
  private static final Register SUMS = Register.R12;
  private static final Register PANEL = Register.R4;

  /** Returns the distance between the rows of the sums. */
  private long sumBytes(Isa isa) {
    return isa.vectors(width) * isa.vectorBytes();
  }

  @Override
  public void emit(Code code) {
    Isa isa = code.isa();
    clearSums(code);
    code.load(Register.R0, code.address(0));
    code.load(KEYS_LEFT, Register.R0.at(AttentionBlock.KEY_COUNT));
    code.scalar().set(VALUES, valueBytes);
    code.scalar().multiply(VALUES, Register.R0.at(AttentionBlock.FIRST_KEY));
    code.scalar().add(VALUES, code.address(2));
    int most = (int) Math.max(16, Math.min(MAX_CHUNK, CHUNK_BYTES / sumBytes(isa) / 16 * 16));
    AttentionBlock.inPieces(
        code,
        KEYS_LEFT,
        IntStream.of(most, 16, 4, 1),
        keys -> {
          chunk(code, keys);
          code.add(VALUES, keys * valueBytes);
          code.add(code.address(1), keys * block.rowBytes(isa));
        });
  }

  private void clearSums(Code code) {
    code.load(SUMS, code.address(3));
    code.fill(code.temporary(1), 0);
    code.repeat(
        block.queries() * code.isa().vectors(width),
        Register.R1,
        () -> {
          code.store(SUMS.at(0), code.temporary(1));
          code.add(SUMS, code.isa().vectorBytes());
        });
  }

  private void chunk(Code code, int keys) {
    Isa isa = code.isa();
    int vectors = (int) isa.vectors(width);
    // Few queries leave registers for wide panels, which keep more sums in flight.
    int widest =
        Math.max(
            GemmKernel.maxVectors(isa),
            Math.min(MAX_PANEL_VECTORS, (isa.registers() - Code.TEMPORARIES) / block.queries()));
    int panel = evenShare(vectors, widest);
    code.load(SUMS, code.address(3));
    code.load(PANEL, VALUES);
    code.scalar().loadAddress(TileSums.AHEAD, VALUES.at(keys * valueBytes));
    Memory panelsLeft = code.spill(0);
    code.scalar().set(panelsLeft, vectors / panel);
    code.repeat(panelsLeft, () -> panel(code, keys, panel));
    if (vectors % panel > 0) {
      panel(code, keys, vectors % panel);
    }
  }

  private void panel(Code code, int keys, int vectors) {
    Isa isa = code.isa();
    int columns = vectors * isa.lanes();
    int tiles = (block.queries() - 1) / GemmKernel.maxRows(isa, columns) + 1;
    for (int tile = 0; tile < tiles; tile++) {
      int first = block.queries() * tile / tiles;
      int rows = block.queries() * (tile + 1) / tiles - first;
      // The first tiles of all panels together fetch the next chunk, if values lie side by side.
      boolean fetches = tile == 0 && valueBytes == (long) width * Float.BYTES;
      List<TileRegister> cells = TileRegister.block(isa, 1, rows, columns);
      cells.forEach(cell -> code.fill(cell.register(), 0));
      code.scalar().set(TileSums.TILE_OFFSET, (long) first * Float.BYTES);
      TileSums.ofMatrices(
              rows,
              columns,
              keys,
              new Strides(0, Float.BYTES, block.rowBytes(isa)),
              valueBytes,
              fetches ? GemmKernel.UNROLL * columns * Float.BYTES : 0)
          .emit(code, PANEL, code.address(1));
      Strides strides = new Strides(0, sumBytes(isa), Float.BYTES);
      for (TileRegister cell : cells) {
        Memory sum = SUMS.at(first * strides.row() + cell.offset(strides));
        code.emit(VectorOp.ADD, cell.register(), cell.register(), sum);
        code.store(sum, cell.register());
      }
    }
    code.add(PANEL, (long) columns * Float.BYTES);
    code.add(SUMS, (long) columns * Float.BYTES);
  }

  /** Returns the size of the fewest parts of at most {@code most} that are about equal. */
  private static int evenShare(int total, int most) {
    int parts = (total + most - 1) / most;
    return (total + parts - 1) / parts;
  }
}
