package dev.ingot.runtime.jit.gemm;

import static dev.ingot.runtime.jit.gemm.CompressedGemmKernel.SOURCE;

import dev.ingot.ir.op.CompressedFormat;
import dev.ingot.ir.op.Encoding;
import dev.ingot.runtime.isa.DotProduct;
import dev.ingot.runtime.isa.Isa;
import dev.ingot.runtime.isa.Place;
import dev.ingot.runtime.isa.Place.Memory;
import dev.ingot.runtime.isa.Place.Vector;
import dev.ingot.runtime.isa.UnaryVectorOp;
import dev.ingot.runtime.isa.VectorOp;
import dev.ingot.runtime.jit.Code;
import java.util.List;

/**
 * The inner loops of a {@link CompressedGemmKernel} on rounded activations. For each block of
 * those, the tile's registers sum products of bytes and levels exactly. As {@code Σ a (l - z)} is
 * {@code Σ a l - z Σ a}, the zero point comes in afterwards, with both scales. The totals of all
 * blocks wait on the stack, so that the tile can be as large as one of floats.
 */
final class QuantizedSums {
  /** The emitter's two temporaries come before those of the weights. */
  private static final int RESERVED = 2;

  private static final int MAX_CELLS = 28;
  private static final int NIBBLE = 4;
  private static final int LOW_NIBBLES = 0x0F0F0F0F;
  private static final int SIGN_BITS = 0x80808080;

  private final Code code;
  private final PanelDecoder panel;
  private final CompressedFormat format;
  private final DotProduct instruction;
  private final int rows;
  private final long rowBytes;
  private final int block;
  private final List<Vector> weights;
  private final List<Vector> cells;

  /** Which bits of each byte of levels are multiplied. */
  private enum Bits {
    LOW,
    HIGH,
    ALL
  }

  QuantizedSums(
      Code code,
      PanelDecoder panel,
      CompressedFormat format,
      DotProduct instruction,
      int rows,
      long rowBytes) {
    this.code = code;
    this.panel = panel;
    this.format = format;
    this.instruction = instruction;
    this.rows = rows;
    this.rowBytes = rowBytes;
    this.block = format.roundedBlock();
    this.weights = panel.temporaries(RESERVED);
    this.cells = CompressedGemmKernel.row(0, rows * weights.size());
  }

  static int maxRows(Isa isa, long columns) {
    long vectors = isa.vectors(columns);
    return (int) (Math.min(MAX_CELLS, isa.registers() - RESERVED - vectors) / vectors);
  }

  /** Adds the products of a whole panel to the floats in the tile's registers. */
  void emit() {
    cells.forEach(cell -> code.store(total(cell), cell));
    panel.forEachBlock(index -> panel.forEachPart(block, () -> sumBlock(index)));
    cells.forEach(cell -> code.load(cell, total(cell)));
  }

  /** Pairs of products of whole bytes would saturate, so each half of a level is summed alone. */
  private void sumBlock(int index) {
    if (format.levels() == Encoding.U4) {
      sumProducts(List.of(Bits.LOW, Bits.HIGH));
      subtractZeros(index, 0);
    } else if (instruction == DotProduct.PAIRS) {
      sumProducts(List.of(Bits.HIGH));
      addToTotals(index, 1 << NIBBLE);
      sumProducts(List.of(Bits.LOW));
      subtractZeros(index, 0);
    } else {
      sumProducts(List.of(Bits.ALL));
      subtractZeros(index, instruction.offset());
    }
    addToTotals(index, 1);
    code.add(SOURCE, RoundActivations.blockBytes(block));
  }

  /** Takes four channels from each of these {@code parts} of a word in turn, and leaves floats. */
  private void sumProducts(List<Bits> parts) {
    Place mask = code.bits(LOW_NIBBLES);
    if (cells.size() + weights.size() + RESERVED < code.isa().registers()) {
      Vector spare = new Vector(cells.size());
      code.load(spare, mask);
      mask = spare;
    }
    for (int step = 0; step < block / DotProduct.BYTES; step++) {
      for (int v = 0; v < weights.size(); v++) {
        Memory word = panel.word(step / parts.size(), v);
        loadLevels(weights.get(v), word, parts.get(step % parts.size()), mask);
      }
      for (int row = 0; row < rows; row++) {
        Memory bytes = inRow(row, step * DotProduct.BYTES);
        code.vector().addLevelProducts(instruction, row(row), bytes, weights, step == 0);
      }
    }
    code.vector().finishLevelProducts(instruction, cells);
    cells.forEach(cell -> code.emit(UnaryVectorOp.FROM_INTS, cell, cell));
  }

  private void loadLevels(Vector levels, Memory word, Bits bits, Place mask) {
    code.load(levels, word);
    if (bits == Bits.HIGH) {
      code.vector().shiftRight(levels, NIBBLE);
    }
    if (bits != Bits.ALL) {
      code.emit(VectorOp.AND, levels, levels, mask);
    } else if (instruction.offset() != 0) {
      code.emit(VectorOp.XOR, levels, levels, code.bits(SIGN_BITS));
    }
  }

  /** Takes {@code offset} as the part of each zero point that the products lack already. */
  private void subtractZeros(int index, int offset) {
    panel.loadZeros(weights, index);
    if (offset != 0) {
      weights.forEach(zero -> code.emit(VectorOp.SUB, zero, zero, code.constant((float) offset)));
    }
    Vector sum = code.temporary(0);
    for (int row = 0; row < rows; row++) {
      code.broadcast(sum, inRow(row, RoundActivations.sumOffset(block)));
      for (int v = 0; v < weights.size(); v++) {
        code.emit(VectorOp.SUB_PRODUCT, row(row).get(v), sum, weights.get(v));
      }
    }
  }

  private void addToTotals(int index, int factor) {
    panel.loadScales(weights, index);
    if (factor != 1) {
      weights.forEach(s -> code.emit(VectorOp.MUL, s, s, code.constant((float) factor)));
    }
    Vector scale = code.temporary(0);
    Vector total = code.temporary(1);
    for (int row = 0; row < rows; row++) {
      code.broadcast(scale, inRow(row, RoundActivations.scaleOffset(block)));
      for (int v = 0; v < weights.size(); v++) {
        Vector cell = row(row).get(v);
        code.emit(VectorOp.MUL, cell, cell, scale);
        code.load(total, total(cell));
        code.emit(VectorOp.ADD_PRODUCT, total, cell, weights.get(v));
        code.store(total(cell), total);
      }
    }
  }

  private List<Vector> row(int row) {
    return CompressedGemmKernel.row(row, weights.size());
  }

  private Memory inRow(int row, int offset) {
    return SOURCE.at(row * rowBytes + offset);
  }

  private Memory total(Vector cell) {
    return code.spill(cell.number());
  }
}
