package dev.ingot.runtime.jit.gemm;

import dev.ingot.runtime.isa.FloatPredicate;
import dev.ingot.runtime.isa.Label;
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
import dev.ingot.runtime.jit.TaskDispatcher;
import dev.ingot.runtime.jit.TileRegister;
import dev.ingot.runtime.loops.numeric.ChannelPairs;
import java.util.List;

/**
 * A GEMM microkernel that gets the two products of {@link ChannelPairs} from one multiplication and
 * two additions. It reads {@link BalancedTile}s, and takes plain sums for their unfit rows. The
 * count is the number of tiles.
 *
 * <p>Its own addresses are the weights, the memory to prefetch, the first tile, the line in it at
 * which the sums begin, and the surplus of each column.
 *
 * @param rows those of each tile that are in use
 * @param lines how many lines of each row are summed
 * @param prefetch what each line prefetches
 * @param subtractsSurplus whether this is the one part of a long sum that does so
 */
public record PairedGemmKernel(
    BalancedTile tile,
    int rows,
    int columns,
    KernelSize lines,
    KernelSize tileBytes,
    TileSums.Prefetch prefetch,
    boolean subtractsSurplus,
    EpilogueCode epilogue)
    implements JitKernel {

  private static final Register LINES_LEFT = Register.R1;
  private static final Register WEIGHTS = Register.R2;
  private static final Register FIRST_LINE = Register.R3;
  private static final Register HEADER = Register.R4;
  private static final Register LINE = Register.R5;
  private static final Register AHEAD = Register.R6;
  private static final Register TILES_LEFT = Register.R10;
  private static final Register UNFIT_ROWS = Register.R11;

  /**
   * Describes a call for {@code rows} by {@code columns} of each tile.
   *
   * @param channels how many are summed, of the {@code depth} that a tile has
   * @param prefetchStep the bytes to prefetch for each line
   */
  public static SizedJitKernel of(
      BalancedTile tile,
      int rows,
      int columns,
      long channels,
      long depth,
      int prefetchStep,
      boolean subtractsSurplus,
      Epilogue epilogue) {
    SizeArguments sizes = new SizeArguments();
    return sizes.to(
        new PairedGemmKernel(
            tile,
            rows,
            columns,
            sizes.pass(channels / BalancedTile.LINE),
            sizes.pass(tile.bytesBefore(depth)),
            TileSums.Prefetch.passed(sizes, prefetchStep),
            subtractsSurplus,
            EpilogueCode.of(sizes, epilogue)));
  }

  @Override
  public void emit(Code code) {
    List<TileRegister> cells = TileRegister.block(code.isa(), 1, rows, columns);
    code.load(TILES_LEFT, code.count());
    code.load(AHEAD, epilogue.addressAfter(code, 1));
    code.load(HEADER, epilogue.addressAfter(code, 2));
    code.load(FIRST_LINE, epilogue.addressAfter(code, 3));
    code.repeat(
        TILES_LEFT,
        () -> {
          epilogue.prefetch(code, cells);
          sum(code, cells);
          epilogue.finish(code, cells);
          epilogue.advance(code, KernelSize.ZERO, KernelSize.fixed(rows), KernelSize.ZERO);
          code.add(HEADER, tileBytes);
          code.add(FIRST_LINE, tileBytes);
        });
  }

  /** A tile with rows of both kinds is summed both ways, so that no row depends on another. */
  private void sum(Code code, List<TileRegister> cells) {
    Label inPairs = new Label();
    Label done = new Label();
    countUnfitRows(code);
    code.scalar().jumpIfZero(UNFIT_ROWS, inPairs);
    cells.forEach(cell -> code.fill(cell.register(), 0));
    addProducts(code, false);
    code.load(Register.R0, UNFIT_ROWS);
    code.add(Register.R0, -rows);
    code.scalar().jumpIfZero(Register.R0, done);
    cells.forEach(cell -> code.store(plainSum(code, cell), cell.register()));

    code.scalar().place(inPairs);
    begin(code, cells);
    addProducts(code, true);
    Vector factor = code.temporary(1);
    for (TileRegister cell : cells) {
      if (cell.column() == 0) {
        code.broadcast(factor, header(cell.row(), BalancedTile.FACTOR));
      }
      code.emit(VectorOp.MUL, cell.register(), cell.register(), factor);
    }
    code.scalar().jumpIfZero(UNFIT_ROWS, done);
    for (TileRegister cell : cells) {
      code.broadcast(factor, header(cell.row(), BalancedTile.FACTOR));
      code.compare(factor, FloatPredicate.EQUAL, code.constant(0));
      code.blend(cell.register(), plainSum(code, cell));
    }
    code.scalar().place(done);
  }

  private void countUnfitRows(Code code) {
    code.clear(UNFIT_ROWS);
    for (int row = 0; row < rows; row++) {
      code.scalar().loadInt(Register.R0, header(row, BalancedTile.UNFIT));
      code.scalar().add(UNFIT_ROWS, Register.R0);
    }
  }

  /** Starts the sums at minus the surplus of their rows and columns. */
  private void begin(Code code, List<TileRegister> cells) {
    if (!subtractsSurplus) {
      cells.forEach(cell -> code.fill(cell.register(), 0));
      return;
    }
    code.load(Register.R0, epilogue.addressAfter(code, 4));
    for (TileRegister cell : cells) {
      Vector sum = cell.register();
      int parity = (int) cell.column() / code.isa().lanes() % 2;
      code.broadcast(sum, header(cell.row(), BalancedTile.MINUS_SURPLUS + parity * Float.BYTES));
      code.emit(VectorOp.SUB, sum, sum, Register.R0.at(cell.column() * Float.BYTES));
    }
  }

  private void addProducts(Code code, boolean inPairs) {
    long lineBytes = (long) BalancedTile.LINE * vectors(code) * code.isa().vectorBytes();
    code.load(WEIGHTS, epilogue.addressAfter(code, 0));
    code.load(LINE, FIRST_LINE);
    code.repeat(
        lines,
        LINES_LEFT,
        () -> {
          for (int channel = 0; channel < BalancedTile.LINE; channel += 2) {
            for (int i = channel / 2; i < prefetch.lines(); i += BalancedTile.LINE / 2) {
              code.scalar().prefetchToL2(AHEAD.at((long) i * TaskDispatcher.LINE_BYTES));
            }
            loadWeights(code, channel);
            for (int row = 0; row < rows; row++) {
              addTwoChannels(code, row, channel, inPairs);
            }
          }
          code.add(AHEAD, prefetch.bytes());
          code.add(WEIGHTS, lineBytes);
          code.add(LINE, (long) tile.rows() * TaskDispatcher.LINE_BYTES);
        });
  }

  /** The weights of two channels go into the two rows of registers that follow the sums. */
  private void loadWeights(Code code, int channel) {
    int vectors = vectors(code);
    for (int i = 0; i < 2 * vectors; i++) {
      long offset = ((long) channel * vectors + i) * code.isa().vectorBytes();
      code.load(register(code, rows, i), WEIGHTS.at(offset));
    }
  }

  /** Plain products go first, so that the last pair may overwrite the inputs. */
  private void addTwoChannels(Code code, int row, int channel, boolean inPairs) {
    Vector x0 = code.temporary(0);
    Vector x1 = code.temporary(1);
    Memory inputs = LINE.at((long) row * TaskDispatcher.LINE_BYTES + (long) channel * Float.BYTES);
    code.broadcast(x0, inputs);
    code.broadcast(x1, inputs.plus(Float.BYTES));
    int vectors = vectors(code);
    for (int v = 0; v < vectors; v++) {
      if (!inPairs || ChannelPairs.sign(channel, v) == 0) {
        code.emit(VectorOp.ADD_PRODUCT, register(code, row, v), x0, register(code, rows, v));
        code.emit(VectorOp.ADD_PRODUCT, register(code, row, v), x1, register(code, rows + 1, v));
      }
    }
    for (int v = 0; inPairs && v < vectors; v++) {
      int sign = ChannelPairs.sign(channel, v);
      if (sign != 0) {
        boolean last = v + 2 >= vectors;
        Vector left = last ? x0 : code.temporary(2);
        Vector right = last ? x1 : code.temporary(3);
        VectorOp join = sign > 0 ? VectorOp.ADD : VectorOp.SUB;
        code.emit(join, left, x0, register(code, rows + 1, v));
        code.emit(join, right, x1, register(code, rows, v));
        code.emit(
            sign > 0 ? VectorOp.ADD_PRODUCT : VectorOp.SUB_PRODUCT,
            register(code, row, v),
            left,
            right);
      }
    }
  }

  private int vectors(Code code) {
    return (int) code.isa().vectors(columns);
  }

  private Vector register(Code code, int row, int vector) {
    return new Vector(row * vectors(code) + vector);
  }

  private static Memory header(int row, int field) {
    return HEADER.at((long) row * BalancedTile.ROW_HEADER_BYTES + field);
  }

  private static Memory plainSum(Code code, TileRegister cell) {
    return code.spill(cell.register().number());
  }
}
