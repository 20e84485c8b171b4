package dev.ingot.runtime.jit.gemm;

import static dev.ingot.runtime.isa.Place.Register.R1;
import static dev.ingot.runtime.isa.Place.Register.R2;
import static dev.ingot.runtime.isa.Place.Register.R3;
import static dev.ingot.runtime.isa.Place.Register.R5;
import static dev.ingot.runtime.isa.Place.Register.R6;
import static dev.ingot.runtime.isa.Place.Register.R7;
import static dev.ingot.runtime.isa.Place.Register.R8;
import static dev.ingot.runtime.isa.Place.Register.R9;
import static dev.ingot.runtime.jit.gemm.GemmKernel.UNROLL;

import dev.ingot.runtime.isa.DotProduct;
import dev.ingot.runtime.isa.Isa;
import dev.ingot.runtime.isa.Place;
import dev.ingot.runtime.isa.Place.Memory;
import dev.ingot.runtime.isa.Place.Register;
import dev.ingot.runtime.isa.Place.Vector;
import dev.ingot.runtime.jit.Code;
import dev.ingot.runtime.jit.KernelSize;
import dev.ingot.runtime.jit.SizeArguments;
import dev.ingot.runtime.jit.StrideSizes;
import dev.ingot.runtime.jit.Strides;
import dev.ingot.runtime.jit.Taps;
import dev.ingot.runtime.jit.TaskDispatcher;
import dev.ingot.runtime.jit.TilePointer;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The inner loops of a GEMM or a convolution, which sum products into a tile of registers. Each
 * float of the source is broadcast and multiplied by a row of weights.
 *
 * @param source between pixels and between channels
 * @param weightStep the bytes between rows of weights, which are ordered by line, tap and channel
 * @param bytes given if each float of the source and the weights is four bytes instead
 */
public record TileSums(
    int rows,
    int columns,
    int lines,
    Taps taps,
    Depth depth,
    StrideSizes source,
    long weightStep,
    Prefetch prefetch,
    @Nullable Bytes bytes) {

  /** Holds the bytes from the start of each line to the current tile. */
  public static final Register TILE_OFFSET = R3;

  /** Holds the address of the memory to {@link Prefetch}. */
  public static final Register AHEAD = R6;

  private static final int ROWS_AHEAD = 8;

  private static final Register SOURCE = R5;
  private static final Register WEIGHTS = R2;
  private static final Register LINE = R7;
  private static final Register LINE_WEIGHTS = R8;
  private static final Register LINES_LEFT = R9;
  private static final Register TURNS_LEFT = R1;

  /**
   * The channels that are summed for each tap: {@code turns} of the unrolled loop, and a rest.
   *
   * @param isLong whether a panel outgrows the nearest cache, and is fetched into it rows ahead
   */
  public record Depth(KernelSize turns, int rest, boolean isLong) {
    private static final int LONG_SUM = 128;

    public static Depth fixed(long channels) {
      return of(KernelSize.fixed(channels / UNROLL), channels);
    }

    static Depth passed(SizeArguments sizes, long channels) {
      return of(sizes.pass(channels / UNROLL), channels);
    }

    private static Depth of(KernelSize turns, long channels) {
      return new Depth(turns, (int) (channels % UNROLL), channels >= LONG_SUM);
    }
  }

  /** What each turn of the unrolled loop prefetches: so many bytes, in so many cache lines. */
  public record Prefetch(KernelSize bytes, int lines) {
    public static final Prefetch NONE = new Prefetch(KernelSize.ZERO, 0);

    static Prefetch passed(SizeArguments sizes, int bytes) {
      return new Prefetch(
          sizes.pass(bytes), (bytes + TaskDispatcher.LINE_BYTES - 1) / TaskDispatcher.LINE_BYTES);
    }
  }

  /** How bytes are multiplied, and whether the {@link #padding} is, which floats skip. */
  record Bytes(DotProduct instruction, boolean sumsPadding) {}

  /**
   * Describes a tile of a plain GEMM whose sizes are all part of the code.
   *
   * @param prefetchStep the bytes to prefetch for every {@link GemmKernel#UNROLL} rows of weights
   */
  public static TileSums ofMatrices(
      int rows, int columns, int depth, Strides source, long weightStep, int prefetchStep) {
    return new TileSums(
        rows,
        columns,
        1,
        Taps.ONE,
        new Depth(KernelSize.fixed(depth / UNROLL), depth % UNROLL, false),
        new StrideSizes(
            KernelSize.ZERO, KernelSize.fixed(source.row()), KernelSize.fixed(source.column())),
        weightStep,
        new Prefetch(KernelSize.fixed(prefetchStep), prefetchStep / TaskDispatcher.LINE_BYTES),
        null);
  }

  TileSums of(Bytes products) {
    return new TileSums(rows, columns, lines, taps, depth, source, weightStep, prefetch, products);
  }

  /** Returns the place of the four bytes that stand for the padding. */
  static Memory padding(Code code) {
    return code.spill(0);
  }

  /** Moves on to the next tile. */
  public void advance(Code code) {
    code.add(TILE_OFFSET, source.row().times((long) rows * taps.stride()));
  }

  /**
   * Adds the products of one tile to its registers. It changes R1, R2 and R5 to R9.
   *
   * @param weights holds their address
   * @param firstLine the first of the places that hold the start of each line
   */
  public void emit(Code code, Place weights, Memory firstLine) {
    code.load(LINE_WEIGHTS, weights);
    code.scalar().loadAddress(LINE, firstLine);
    code.repeat(lines, LINES_LEFT, () -> sumLine(code));
  }

  private void sumLine(Code code) {
    code.withLine(SOURCE, LINE.at(0), TILE_OFFSET, () -> sumTaps(code));
    if (sumsPadding()) {
      Taps none = new Taps(taps.count(), taps.stride(), taps.dilation(), 0, 0);
      TileSums blank =
          new TileSums(rows, columns, lines, none, depth, source, weightStep, Prefetch.NONE, bytes);
      code.load(SOURCE, LINE.at(0));
      code.branch(SOURCE, () -> {}, () -> blank.sumTaps(code));
    }
    if (lines > 1) {
      code.add(LINE, Long.BYTES);
      code.add(LINE_WEIGHTS, depth.turns().times(weightStep * taps.count() * UNROLL));
      code.add(LINE_WEIGHTS, weightStep * taps.count() * depth.rest());
    }
  }

  private boolean sumsPadding() {
    return bytes != null && bytes.sumsPadding();
  }

  private void sumTaps(Code code) {
    code.load(WEIGHTS, LINE_WEIGHTS);
    for (int tap = 0; tap < taps.count(); tap++) {
      sumTap(code, tap);
    }
  }

  private void sumTap(Code code, int tap) {
    TilePointer pixels = new TilePointer(code, SOURCE, source);
    code.repeat(
        depth.turns(),
        TURNS_LEFT,
        () -> {
          for (long line = 0; line < prefetch.lines(); line++) {
            code.scalar().prefetchToL2(AHEAD.at(line * TaskDispatcher.LINE_BYTES));
          }
          code.add(AHEAD, prefetch.bytes());
          sumChannels(code, pixels, tap, UNROLL);
          pixels.restartAt(0, 0, UNROLL);
        });
    sumChannels(code, pixels, tap, depth.rest());
    if (tap + 1 < taps.count()) {
      pixels.restartAt(0, 0, 0);
      code.add(SOURCE, source.column().times(depth.turns()).times(-UNROLL));
    }
  }

  private void sumChannels(Code code, TilePointer pixels, int tap, int channels) {
    Isa isa = code.isa();
    int vectors = (int) isa.vectors(columns);
    // The products need a register or two. Weights that find none are read again for each row.
    int reserved = bytes == null ? 1 : bytes.instruction().temporaries();
    int held = Math.min(vectors, isa.registers() - rows * vectors - reserved);
    for (int channel = 0; channel < channels; channel++) {
      Place[] weights = new Place[vectors];
      for (int v = 0; v < vectors; v++) {
        Memory place = WEIGHTS.at(channel * weightStep + (long) v * isa.vectorBytes());
        if (depth.isLong() && v * isa.vectorBytes() % TaskDispatcher.LINE_BYTES == 0) {
          code.scalar().prefetchToL1(WEIGHTS.at(place.offset() + ROWS_AHEAD * weightStep));
        }
        weights[v] = v < held ? code.temporary(reserved + v) : place;
        if (v < held) {
          code.load(code.temporary(reserved + v), place);
        }
      }
      for (int row = 0; row < rows; row++) {
        int pixel = taps.pixel(row, tap);
        if (!taps.covers(pixel) && !sumsPadding()) {
          continue;
        }
        List<Vector> sums =
            IntStream.range(row * vectors, (row + 1) * vectors).mapToObj(Vector::new).toList();
        Memory factor = taps.covers(pixel) ? pixels.at(0, pixel, channel) : padding(code);
        if (bytes == null) {
          code.vector().addProducts(sums, factor, List.of(weights));
        } else {
          code.vector().addDotProducts(bytes.instruction(), sums, factor, List.of(weights));
        }
      }
    }
    code.add(WEIGHTS, channels * weightStep);
  }
}
