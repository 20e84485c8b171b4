package dev.ingot.runtime.routines;

import static dev.ingot.runtime.x86.Place.Register.R10;
import static dev.ingot.runtime.x86.Place.Register.R11;
import static dev.ingot.runtime.x86.Place.Register.R8;
import static dev.ingot.runtime.x86.Place.Register.R9;
import static dev.ingot.runtime.x86.Place.Register.RBX;
import static dev.ingot.runtime.x86.Place.Register.RCX;
import static dev.ingot.runtime.x86.Place.Register.RDI;
import static dev.ingot.runtime.x86.Place.Register.RDX;
import static dev.ingot.runtime.x86.Place.Register.RSI;

import dev.ingot.runtime.x86.Isa;
import dev.ingot.runtime.x86.Place;
import dev.ingot.runtime.x86.Place.Memory;
import dev.ingot.runtime.x86.Place.Register;
import dev.ingot.runtime.x86.Place.Vector;
import dev.ingot.runtime.x86.ScalarOp;
import dev.ingot.runtime.x86.VectorOp;
import java.util.List;

/**
 * Sums products into a tile of registers: the core of a product of matrices and of a convolution.
 * Each float of the source is broadcast and multiplied by a row of weights. The count is the number
 * of tiles, which follow each other along the rows.
 *
 * <p>Its own addresses are the weights, the memory to prefetch, and the start of each line under
 * the window.
 *
 * @param depth the channels that are summed for each tap
 * @param source between pixels and between channels, where any stride will do
 * @param weightStep the bytes between rows of weights, which are ordered by line, tap and channel
 * @param prefetchStep the bytes to prefetch for every {@link #UNROLL} rows of weights
 */
public record Multiply(
    int rows,
    int columns,
    int lines,
    Taps taps,
    long depth,
    Strides source,
    long weightStep,
    int prefetchStep,
    Epilogue epilogue)
    implements Routine {
  /** The channels in one turn of the innermost loop. */
  public static final int UNROLL = 4;

  /** Holds the bytes from the start of each line to the current tile. */
  static final Register TILE_OFFSET = RBX;

  /** From this depth on a panel outgrows the nearest cache, and is fetched into it rows ahead. */
  private static final int LONG_SUM = 128;

  private static final int ROWS_AHEAD = 8;

  private static final Register SOURCE = RSI;
  private static final Register WEIGHTS = RDX;
  private static final Register AHEAD = RDI;
  private static final Register LINE = R8;
  private static final Register LINE_WEIGHTS = R9;
  private static final Register LINES_LEFT = R10;
  private static final Register CHANNELS_LEFT = RCX;
  private static final Register TILES_LEFT = R11;

  /** Returns the most vectors in a row of a tile. */
  public static int maxVectors(Isa isa) {
    return isa == Isa.AVX512 ? 4 : 2;
  }

  /** Returns the most rows of a tile that has {@code columns}. */
  public static int maxRows(Isa isa, long columns) {
    return (int) Math.min(14, (isa.registers() - Code.TEMPORARIES) / isa.vectors(columns));
  }

  @Override
  public void emit(Code code) {
    List<Cell> cells = Cell.block(code.isa(), 1, rows, columns);
    code.load(TILES_LEFT, code.count());
    code.load(AHEAD, epilogue.addressAfter(code, 1));
    code.clear(TILE_OFFSET);
    code.repeat(
        TILES_LEFT,
        () -> {
          epilogue.beginSums(code, cells);
          epilogue.prefetch(code, cells);
          sumWindow(code, epilogue.addressAfter(code, 0), epilogue.addressAfter(code, 2));
          epilogue.finishSums(code, cells);
          epilogue.advance(code, 0, rows, 0);
          code.add(TILE_OFFSET, (long) rows * taps.stride() * source.row());
        });
  }

  /**
   * Adds the products of one tile to its registers. It changes RCX, RDX, RSI, RDI and R8 to R10.
   *
   * @param weights holds their address
   * @param firstLine the first of the places that hold the start of each line
   */
  void sumWindow(Code code, Place weights, Memory firstLine) {
    code.load(LINE_WEIGHTS, weights);
    code.assembler().emit(ScalarOp.LOAD_ADDRESS, LINE, firstLine);
    code.repeat(lines, LINES_LEFT, () -> sumLine(code));
  }

  private void sumLine(Code code) {
    code.withLine(
        SOURCE,
        LINE.at(0),
        TILE_OFFSET,
        () -> {
          code.load(WEIGHTS, LINE_WEIGHTS);
          for (int tap = 0; tap < taps.count(); tap++) {
            sumTap(code, tap);
          }
        });
    code.add(LINE, Long.BYTES);
    code.add(LINE_WEIGHTS, taps.count() * depth * weightStep);
  }

  private void sumTap(Code code, int tap) {
    long turns = depth / UNROLL;
    code.repeat(
        turns,
        CHANNELS_LEFT,
        () -> {
          for (int at = 0; at < prefetchStep; at += Dispatcher.LINE_BYTES) {
            code.assembler().emit(ScalarOp.Single.PREFETCH_TO_L2, AHEAD.at(at));
          }
          code.add(AHEAD, prefetchStep);
          sumChannels(code, tap, UNROLL);
          code.add(SOURCE, UNROLL * source.column());
        });
    sumChannels(code, tap, (int) (depth % UNROLL));
    if (tap + 1 < taps.count()) {
      code.add(SOURCE, -turns * UNROLL * source.column());
    }
  }

  private void sumChannels(Code code, int tap, int channels) {
    Isa isa = code.isa();
    int vectors = (int) isa.vectors(columns);
    // One register is for the broadcast. Weights that find none are read again for each row.
    int held = Math.min(vectors, isa.registers() - rows * vectors - 1);
    Vector factor = code.temporary(0);
    for (int channel = 0; channel < channels; channel++) {
      Place[] weights = new Place[vectors];
      for (int v = 0; v < vectors; v++) {
        Memory place = WEIGHTS.at(channel * weightStep + (long) v * isa.vectorBytes());
        if (depth >= LONG_SUM && v * isa.vectorBytes() % Dispatcher.LINE_BYTES == 0) {
          code.assembler()
              .emit(
                  ScalarOp.Single.PREFETCH_TO_L1,
                  WEIGHTS.at(place.offset() + ROWS_AHEAD * weightStep));
        }
        weights[v] = v < held ? code.temporary(1 + v) : place;
        if (v < held) {
          code.load(code.temporary(1 + v), place);
        }
      }
      for (int row = 0; row < rows; row++) {
        int pixel = taps.pixel(row, tap);
        if (!taps.covers(pixel)) {
          continue;
        }
        Memory element = SOURCE.at(source.offset(0, pixel, channel));
        if (vectors == 1 && isa == Isa.AVX512) {
          code.emit(VectorOp.ADD_PRODUCT, new Vector(row), code.temporary(1), element.repeating());
          continue;
        }
        code.emit(VectorOp.BROADCAST, factor, element);
        for (int v = 0; v < vectors; v++) {
          code.emit(VectorOp.ADD_PRODUCT, new Vector(row * vectors + v), factor, weights[v]);
        }
      }
    }
    code.add(WEIGHTS, channels * weightStep);
  }
}
