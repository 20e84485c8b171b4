package dev.ingot.runtime.jit.conv;

import dev.ingot.runtime.isa.FloatPredicate;
import dev.ingot.runtime.isa.Place.Memory;
import dev.ingot.runtime.isa.Place.Vector;
import dev.ingot.runtime.isa.VectorOp;
import dev.ingot.runtime.jit.Code;
import dev.ingot.runtime.jit.Fold;
import java.util.List;

/**
 * Finds the tiles whose data Winograd's method must not mix. Each result of a tile gets rounding
 * errors from all data under the tile, so no part of that may dwarf what one window reads.
 *
 * <p>The data under a tile is cut into blocks of 2 × 2 pixels, and every window covers one of them.
 * A block's energy is its sum of squares, with each channel weighted by how much it counts in the
 * filters. A tile is rejected if its total energy is not finite, or is over {@link #MAX_RATIO}
 * times that of a block. So is one in which a window reads only zeros and another does not.
 *
 * <p>Ordinary activations pass: it rejects none of the 1,646 tiles of ResNet-50 on two inputs, and
 * none of the 7,219 of PaddleOCR's detector on four.
 *
 * @param lines how many of a tile's lines lie inside the result
 * @param rows how many of the pixels in each of them do
 */
public record WinogradGuard(Winograd form, int lines, int rows) {
  /** Even data has a ratio of 9, or 25 in a corner. Activations of real networks stay below 300. */
  private static final float MAX_RATIO = 1024;

  private static final int BLOCK = 2;

  /** Begins a tile. */
  void begin(Code code) {
    Vector zero = code.fill(new Vector(0), 0);
    for (int block = 0; block < blocks() * blocks(); block++) {
      code.store(energy(code, block), zero);
    }
  }

  /**
   * Adds some channels of a line of the tile, whose pixels are in the first registers. The lines
   * must come in order, and the guard keeps the temporaries in between.
   *
   * @param weights those of the channels
   * @param lanes how many lanes hold channels
   */
  void add(Code code, int line, Memory weights, int lanes) {
    for (int block = 0; block < blocks(); block++) {
      Vector sum = code.temporary(block);
      Vector left = new Vector(BLOCK * block);
      Vector right = new Vector(BLOCK * block + 1);
      boolean first = line % BLOCK == 0;
      code.emit(first ? VectorOp.MUL : VectorOp.ADD_PRODUCT, sum, left, left);
      code.emit(VectorOp.ADD_PRODUCT, sum, right, right);
      if (!first) {
        Memory energy = energy(code, line / BLOCK * blocks() + block);
        code.emit(VectorOp.MUL, sum, sum, weights);
        if (lanes < code.isa().lanes()) {
          code.emit(VectorOp.AND, sum, sum, code.lanes(lanes, -1, 0));
        }
        code.emit(VectorOp.ADD, sum, sum, energy);
        code.store(energy, sum);
      }
    }
  }

  /** Stores four bytes, which are zero unless the tile is rejected. It changes any vector. */
  void finish(Code code, Memory verdict) {
    Vector total = code.fill(new Vector(0), 0);
    Vector least = code.fill(new Vector(1), Float.POSITIVE_INFINITY);
    for (int block = 0; block < blocks() * blocks(); block++) {
      Vector energy = new Vector(2);
      code.load(energy, energy(code, block));
      Fold.SUM.across(code, List.of(energy));
      code.emit(VectorOp.ADD, total, total, energy);
      // Window number n along an axis covers block number (n + 1) / 2.
      if (block / blocks() <= lines / BLOCK && block % blocks() <= rows / BLOCK) {
        code.emit(VectorOp.MIN, least, least, energy);
      }
    }
    // The margin is NaN or negative if the total is not finite.
    code.emit(VectorOp.SUB_PRODUCT, least, total, code.constant(1 / MAX_RATIO));
    code.select(
        least,
        FloatPredicate.GREATER_OR_EQUAL,
        code.constant(0),
        code.constant(0),
        code.constant(1));
    code.store(verdict, least, 1);
  }

  /** Returns the number of blocks along a side. */
  private int blocks() {
    return form.points() / BLOCK;
  }

  /** The energies follow the spills in which the transform keeps the tile. */
  private Memory energy(Code code, int block) {
    return code.spill(form.points() * form.points() + block);
  }
}
