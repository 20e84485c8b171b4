package dev.ingot.runtime.jit.gemm;

import dev.ingot.ir.op.CompressedFormat;
import dev.ingot.runtime.isa.DotProduct;
import dev.ingot.runtime.isa.Isa;
import dev.ingot.runtime.isa.Place;
import dev.ingot.runtime.isa.Place.Memory;
import dev.ingot.runtime.isa.Place.Register;
import dev.ingot.runtime.isa.Place.Vector;
import dev.ingot.runtime.isa.VectorOp;
import dev.ingot.runtime.jit.Code;
import dev.ingot.runtime.jit.Epilogue;
import dev.ingot.runtime.jit.EpilogueCode;
import dev.ingot.runtime.jit.JitKernel;
import dev.ingot.runtime.jit.KernelSize;
import dev.ingot.runtime.jit.SizeArguments;
import dev.ingot.runtime.jit.SizedJitKernel;
import dev.ingot.runtime.jit.TileRegister;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The microkernel of a matmul that reads compressed weights as they lie. The count is the number of
 * panels, and its own addresses are the first panel's and the source's.
 *
 * @param tiles the tiles of {@code rows} that follow each other in the source
 * @param rowBytes between the rows of the source
 * @param instruction given if the source is the result of {@link RoundActivations}, and not floats
 */
public record CompressedGemmKernel(
    CompressedFormat format,
    int rows,
    int columns,
    Streams streams,
    KernelSize tiles,
    long rowBytes,
    @Nullable DotProduct instruction,
    EpilogueCode epilogue)
    implements JitKernel {
  /**
   * The most rows of floats. Their tile leaves registers to decompress in, and for more of them it
   * pays to decompress a panel once, by {@link DecompressPanel}.
   */
  public static final int MAX_FLOAT_ROWS = 4;

  /** Points at the next channel of the tile's first row. */
  static final Register SOURCE = Register.R5;

  private static final Register TILE = Register.R3;
  private static final Register TILES_LEFT = Register.R10;

  /**
   * The runs of panels that a single row passes over side by side, as in {@link GemvKernel}. Each
   * is a line of the epilogue.
   *
   * @param distance the bytes from one to the next
   */
  public record Streams(int count, long distance) {
    public static final Streams ONE = new Streams(1, 0);

    /** Returns the most that the registers allow. Scaling levels to floats takes them all. */
    public static int most(CompressedFormat format, boolean rounded) {
      return rounded || !format.levels().isInteger() ? 3 : 1;
    }
  }

  /** Describes a call for so many tiles of {@code rows} by {@code columns} in each panel. */
  public static SizedJitKernel of(
      CompressedFormat format,
      int rows,
      int columns,
      Streams streams,
      long tiles,
      long rowBytes,
      @Nullable DotProduct instruction,
      Epilogue epilogue) {
    SizeArguments sizes = new SizeArguments();
    return sizes.to(
        new CompressedGemmKernel(
            format,
            rows,
            columns,
            streams,
            sizes.pass(tiles),
            rows == 1 && tiles == 1 ? 0 : rowBytes,
            instruction,
            EpilogueCode.of(sizes, epilogue)));
  }

  /** Returns the most rows of a tile of rounded activations that has {@code columns}. */
  public static int maxRoundedRows(Isa isa, long columns) {
    return Math.min(GemmKernel.maxRows(isa, columns), QuantizedSums.maxRows(isa, columns));
  }

  @Override
  public void emit(Code code) {
    List<TileRegister> cells = TileRegister.block(code.isa(), streams.count(), rows, columns);
    PanelDecoder panel =
        new PanelDecoder(code, format, columns, streams.count(), streams.distance());
    Memory weights = epilogue.addressAfter(code, 0);
    code.repeat(
        code.count(),
        () -> {
          code.load(TILE, epilogue.addressAfter(code, 1));
          code.repeat(
              tiles,
              TILES_LEFT,
              () -> {
                code.load(PanelDecoder.WORDS, weights);
                code.load(SOURCE, TILE);
                epilogue.beginSums(code, cells);
                epilogue.prefetch(code, cells);
                if (instruction == null) {
                  sumFloats(code, panel, cells.size());
                } else {
                  new QuantizedSums(code, panel, format, instruction, rows, rowBytes).emit();
                }
                epilogue.finishSums(code, cells);
                epilogue.advance(code, KernelSize.ZERO, KernelSize.fixed(rows), KernelSize.ZERO);
                code.add(TILE, rows * rowBytes);
              });
          code.scalar().store(weights, PanelDecoder.WORDS);
          epilogue.advance(code, KernelSize.ZERO, tiles.times(-rows), KernelSize.fixed(columns));
        });
  }

  /** Returns the registers of one row of a tile that has so many vectors in each. */
  static List<Vector> row(int row, int vectors) {
    return IntStream.range(row * vectors, (row + 1) * vectors).mapToObj(Vector::new).toList();
  }

  /** Few sums would wait for each other, so odd channels go to a second tile if there is room. */
  private void sumFloats(Code code, PanelDecoder panel, int cells) {
    int vectors = cells / rows;
    int tileCopies = 2 * rows <= MAX_FLOAT_ROWS && streams.count() == 1 ? 2 : 1;
    for (int spare = cells; spare < tileCopies * cells; spare++) {
      code.fill(new Vector(spare), 0);
    }
    panel.decompress(
        (weights, channel) -> {
          for (int row = 0; row < rows; row++) {
            code.vector()
                .addProducts(
                    row(channel % tileCopies * rows + row, vectors),
                    SOURCE.at(row * rowBytes + (long) channel * Float.BYTES),
                    List.<Place>copyOf(weights));
          }
        },
        () -> code.add(SOURCE, (long) CompressedFormat.UNIT * Float.BYTES));
    for (int spare = cells; spare < tileCopies * cells; spare++) {
      Vector sum = new Vector(spare - cells);
      code.emit(VectorOp.ADD, sum, sum, new Vector(spare));
    }
  }
}
