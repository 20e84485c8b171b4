package dev.ingot.runtime.jit.gemm;

import dev.ingot.runtime.isa.Isa;
import dev.ingot.runtime.isa.Place.Register;
import dev.ingot.runtime.jit.Code;
import dev.ingot.runtime.jit.Epilogue;
import dev.ingot.runtime.jit.EpilogueCode;
import dev.ingot.runtime.jit.JitKernel;
import dev.ingot.runtime.jit.KernelSize;
import dev.ingot.runtime.jit.SizeArguments;
import dev.ingot.runtime.jit.SizedJitKernel;
import dev.ingot.runtime.jit.StrideSizes;
import dev.ingot.runtime.jit.Strides;
import dev.ingot.runtime.jit.Taps;
import dev.ingot.runtime.jit.TileRegister;
import java.util.List;

/**
 * The microkernel of a matmul and of a convolution: {@link TileSums} and an epilogue. The count is
 * the number of tiles, which follow each other along the rows.
 *
 * <p>Its own addresses are the weights, the memory to prefetch, and the start of each line under
 * the window.
 */
public record GemmKernel(TileSums sums, EpilogueCode epilogue) implements JitKernel {

  /** The channels in one turn of the innermost loop. */
  public static final int UNROLL = 4;

  /** A larger stride between channels is that of whole planes or rows, which grow with the data. */
  private static final int MAX_FIXED_CHANNEL_BYTES = 256;

  private static final Register TILES_LEFT = Register.R10;

  /**
   * Describes a call for tiles of {@code rows} by {@code columns}.
   *
   * @param lines the lines of the window
   * @param depth the channels that are summed for each tap
   * @param source between pixels and between channels, where any stride will do
   * @param weightStep the bytes between rows of weights, which are ordered by line, tap and channel
   * @param prefetchStep the bytes to prefetch for every {@link #UNROLL} rows of weights
   */
  public static SizedJitKernel of(
      int rows,
      int columns,
      int lines,
      Taps taps,
      long depth,
      Strides source,
      long weightStep,
      int prefetchStep,
      Epilogue epilogue) {
    SizeArguments sizes = new SizeArguments();
    // The depth of a plain matmul may be a length, as in attention. A window's is its channels.
    boolean plain = lines == 1 && taps.count() == 1;
    long channelBytes = source.column();
    TileSums sums =
        new TileSums(
            rows,
            columns,
            lines,
            taps,
            plain ? TileSums.Depth.passed(sizes, depth) : TileSums.Depth.fixed(depth),
            new StrideSizes(
                KernelSize.ZERO,
                KernelSize.fixed(source.row()),
                Math.abs(channelBytes) <= MAX_FIXED_CHANNEL_BYTES
                    ? KernelSize.fixed(channelBytes)
                    : sizes.pass(channelBytes)),
            weightStep,
            TileSums.Prefetch.passed(sizes, prefetchStep),
            null);
    return sizes.to(new GemmKernel(sums, EpilogueCode.of(sizes, epilogue)));
  }

  /** Returns the most vectors in a row of a tile. */
  public static int maxVectors(Isa isa) {
    return isa == Isa.AVX2 ? 2 : 4;
  }

  /** Returns the most rows of a tile that has {@code columns}. */
  public static int maxRows(Isa isa, long columns) {
    return (int) Math.min(14, (isa.registers() - Code.TEMPORARIES) / isa.vectors(columns));
  }

  @Override
  public void emit(Code code) {
    List<TileRegister> cells = TileRegister.block(code.isa(), 1, sums.rows(), sums.columns());
    code.load(TILES_LEFT, code.count());
    code.load(TileSums.AHEAD, epilogue.addressAfter(code, 1));
    code.clear(TileSums.TILE_OFFSET);
    code.repeat(
        TILES_LEFT,
        () -> {
          epilogue.beginSums(code, cells);
          epilogue.prefetch(code, cells);
          sums.emit(code, epilogue.addressAfter(code, 0), epilogue.addressAfter(code, 2));
          epilogue.finishSums(code, cells);
          epilogue.advance(code, KernelSize.ZERO, KernelSize.fixed(sums.rows()), KernelSize.ZERO);
          sums.advance(code);
        });
  }
}
