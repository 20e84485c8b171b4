package dev.ingot.runtime.jit.gemm;

import dev.ingot.ir.op.CompressedFormat;
import dev.ingot.ir.op.Encoding;
import dev.ingot.runtime.isa.Place.Memory;
import dev.ingot.runtime.isa.Place.Register;
import dev.ingot.runtime.isa.Place.Vector;
import dev.ingot.runtime.isa.UnaryVectorOp;
import dev.ingot.runtime.isa.VectorOp;
import dev.ingot.runtime.jit.Code;
import dev.ingot.runtime.jit.TaskDispatcher;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntConsumer;
import java.util.function.ObjIntConsumer;

/**
 * Emits one pass over a panel of compressed weights. Each column of the panel is a row of the
 * format, so a vector holds the same word of neighbouring columns, and memory is read in order. The
 * code changes R1, R7 and R8.
 */
final class PanelDecoder {
  /** Points at the next word. A pass leaves it at the end of the panel. */
  static final Register WORDS = Register.R2;

  private static final Register HEADER = Register.R7;
  private static final Register GROUPS_LEFT = Register.R8;
  private static final Register TURNS_LEFT = Register.R1;

  /** With so much on its way, over all panels, a line arrives from memory before it is needed. */
  private static final int PREFETCH_BYTES = 3072;

  private final Code code;
  private final CompressedFormat format;
  private final int panels;
  private final long panelDistance;
  private final int vectorsInPanel;
  private final int vectors;

  /**
   * Passes over so many {@code panels} side by side, which are {@code panelDistance} bytes apart.
   */
  PanelDecoder(Code code, CompressedFormat format, int columns, int panels, long panelDistance) {
    this.code = code;
    this.format = format;
    this.panels = panels;
    this.panelDistance = panelDistance;
    this.vectorsInPanel = (int) code.isa().vectors(columns);
    this.vectors = panels * vectorsInPanel;
  }

  /** Returns a temporary for each vector, from number {@code first} on. */
  List<Vector> temporaries(int first) {
    List<Vector> registers = new ArrayList<>();
    for (int v = 0; v < vectors; v++) {
      registers.add(code.temporary(first + v));
    }
    return registers;
  }

  /**
   * Turns the weights into floats, one channel at a time.
   *
   * @param use is given those floats, and the channel's place among {@link CompressedFormat#UNIT}.
   *     It may change the first temporary.
   * @param advance runs after so many channels
   */
  void decompress(ObjIntConsumer<List<Vector>> use, Runnable advance) {
    boolean scaled = format.levels().isInteger();
    List<Vector> weights = temporaries(1);
    List<Vector> scales = scaled ? temporaries(1 + vectors) : List.of();
    List<Vector> offsets = scaled ? temporaries(1 + 2 * vectors) : List.of();
    forEachBlock(
        block -> {
          if (scaled) {
            loadScales(scales, block);
            loadZeros(weights, block);
            for (int v = 0; v < vectors; v++) {
              code.fill(offsets.get(v), 0);
              code.emit(VectorOp.SUB_PRODUCT, offsets.get(v), weights.get(v), scales.get(v));
            }
          }
          forEachPart(
              CompressedFormat.UNIT,
              () -> {
                for (int channel = 0; channel < CompressedFormat.UNIT; channel++) {
                  load(weights, format.levels(), WORDS.at(0), channel);
                  for (int v = 0; v < scales.size(); v++) {
                    code.emit(VectorOp.MUL_THEN_ADD, weights.get(v), scales.get(v), offsets.get(v));
                  }
                  use.accept(weights, channel);
                }
                advance.run();
              });
        });
  }

  /** Runs {@code body}, which passes over the levels of a block, with its place in its group. */
  void forEachBlock(IntConsumer body) {
    int inGroup = format.blocksInGroup();
    code.repeat(format.blocks() / inGroup, GROUPS_LEFT, () -> group(inGroup, body));
    if (format.blocks() % inGroup > 0) {
      group(format.blocks() % inGroup, body);
    }
  }

  /** Passes over the levels of a block, so many channels at a time. */
  void forEachPart(int channels, Runnable body) {
    int words = format.levels().words(channels);
    code.repeat(
        format.block() / channels,
        TURNS_LEFT,
        () -> {
          prefetch(words);
          body.run();
          code.add(WORDS, bytes(words));
        });
  }

  /** Returns the place of one vector of a word of the current part. */
  Memory word(int index, int vector) {
    return WORDS.at(bytes(index) + offset(vector));
  }

  /** Loads the scales of a block of the current group. It may change the first temporary. */
  void loadScales(List<Vector> result, int block) {
    load(result, format.scales(), HEADER.at(0), block);
  }

  /** As {@link #loadScales}, for the zero points. */
  void loadZeros(List<Vector> result, int block) {
    if (format.zeros() == Encoding.NONE) {
      result.forEach(zero -> code.fill(zero, (float) format.levels().middle()));
    } else {
      load(result, format.zeros(), HEADER.at(bytes(format.scaleWords())), block);
    }
  }

  private void group(int blocks, IntConsumer body) {
    if (format.headerWords() > 0) {
      prefetch(format.headerWords());
      code.load(HEADER, WORDS);
      code.add(WORDS, bytes(format.headerWords()));
    }
    for (int block = 0; block < blocks; block++) {
      body.accept(block);
    }
  }

  private void prefetch(int words) {
    for (long line = 0; line < bytes(words); line += TaskDispatcher.LINE_BYTES) {
      for (int panel = 0; panel < panels; panel++) {
        code.scalar()
            .prefetchToL1(WORDS.at(panel * panelDistance + PREFETCH_BYTES / panels + line));
      }
    }
  }

  /** Loads, as floats, number {@code index} of those that begin at {@code start}. */
  private void load(List<Vector> result, Encoding encoding, Memory start, int index) {
    Memory word = start.plus(bytes(encoding.words(index)));
    int shift = encoding.shift(index);
    for (int v = 0; v < vectors; v++) {
      Vector number = result.get(v);
      code.load(number, word.plus(offset(v)));
      switch (encoding) {
        case U4, U8, F16 -> {
          isolate(number, shift, encoding.bits());
          code.emit(
              encoding.isInteger() ? UnaryVectorOp.FROM_INTS : UnaryVectorOp.FROM_HALVES,
              number,
              number);
        }
        case BF16 -> {
          if (shift == 0) {
            code.vector().shiftLeft(number, Short.SIZE);
          } else {
            code.emit(VectorOp.AND, number, number, code.bits(-1 << Short.SIZE));
          }
        }
        case F32, NONE -> {}
      }
    }
  }

  /** Leaves so many bits of each lane, from bit {@code shift} on, as an integer. */
  private void isolate(Vector word, int shift, int bits) {
    if (shift > 0) {
      code.vector().shiftRight(word, shift);
    }
    if (shift + bits < Integer.SIZE) {
      code.emit(VectorOp.AND, word, word, code.bits((1 << bits) - 1));
    }
  }

  private long bytes(int words) {
    return (long) words * vectorsInPanel * code.isa().vectorBytes();
  }

  private long offset(int vector) {
    return vector / vectorsInPanel * panelDistance
        + (long) (vector % vectorsInPanel) * code.isa().vectorBytes();
  }
}
