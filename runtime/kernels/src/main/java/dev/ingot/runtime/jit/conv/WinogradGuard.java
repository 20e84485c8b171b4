package dev.ingot.runtime.jit.conv;

import dev.ingot.runtime.isa.FloatPredicate;
import dev.ingot.runtime.isa.Place.Memory;
import dev.ingot.runtime.isa.Place.Vector;
import dev.ingot.runtime.isa.VectorOp;
import dev.ingot.runtime.jit.Code;
import dev.ingot.runtime.jit.Fold;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Finds the tiles whose data Winograd's method must not mix. Each result of a tile gets rounding
 * errors from all data under the tile, so no part of that may dwarf what one window reads.
 *
 * <p>The data under a tile is cut into blocks of 2 × 2 pixels, and every window covers one of them.
 * Under two frames of results, each has the blocks of two frames of the data. A block's energy is
 * its sum of squares, with each channel weighted by how much it counts in the filters. A tile is
 * rejected if its total energy is not finite, or is over {@link #MAX_RATIO} times that of a block.
 * So is one in which a window reads only zeros and another does not.
 *
 * <p>Ordinary activations pass: at a stride of 1, it rejects none of the 1,646 tiles of ResNet-50
 * on two inputs, and none of the 7,219 of PaddleOCR's detector on four.
 *
 * @param frames how many of a tile's frames lie inside the result
 * @param lines how many of the lines in each of them do
 * @param rows how many of the pixels in each of them do
 */
public record WinogradGuard(Winograd form, int frames, int lines, int rows) {
  /** Even data has a ratio of 9, or 25 in a corner. Activations of real networks stay below 300. */
  private static final float MAX_RATIO = 1024;

  private static final int BLOCK = 2;

  /** Begins a tile. */
  void begin(Code code) {
    Vector zero = code.fill(new Vector(0), 0);
    for (int block = 0; block < form.frames() * blocks() * blocks(); block++) {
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
  void add(Code code, int frame, int line, Memory weights, int lanes) {
    int layer = form.frames() > 1 ? frame / BLOCK : 0;
    boolean first = line == BLOCK * blockOf(line);
    boolean last = line == form.points() - 1 || blockOf(line + 1) > blockOf(line);
    for (int pixel = 0; pixel < form.points(); pixel++) {
      Vector value = new Vector(pixel);
      VectorOp op = first && pixel == BLOCK * blockOf(pixel) ? VectorOp.MUL : VectorOp.ADD_PRODUCT;
      code.emit(op, code.temporary(blockOf(pixel)), value, value);
    }
    if (last) {
      for (int block = 0; block < blocks(); block++) {
        Vector sum = code.temporary(block);
        Memory energy = energy(code, (layer * blocks() + blockOf(line)) * blocks() + block);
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
    for (int block = 0; block < form.frames() * blocks() * blocks(); block++) {
      Vector energy = new Vector(2);
      code.load(energy, energy(code, block));
      Fold.SUM.across(code, List.of(energy));
      code.emit(VectorOp.ADD, total, total, energy);
      if (block / blocks() / blocks() < frames
          && isCovered(block / blocks() % blocks(), lines)
          && isCovered(block % blocks(), rows)) {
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

  /** Tells whether a block holds the centre of one of the first windows, which then covers it. */
  private boolean isCovered(int block, int windows) {
    return IntStream.range(0, windows)
        .anyMatch(window -> blockOf(window * form.stride() + form.window() / 2) == block);
  }

  /** The last block along a side also takes a pixel that is left over. */
  private int blockOf(int pixel) {
    return Math.min(pixel / BLOCK, blocks() - 1);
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
