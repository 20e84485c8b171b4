package dev.ingot.runtime.jit.gemm;

import dev.ingot.runtime.isa.FloatPredicate;
import dev.ingot.runtime.isa.Place;
import dev.ingot.runtime.isa.Place.Register;
import dev.ingot.runtime.isa.Place.Vector;
import dev.ingot.runtime.isa.UnaryVectorOp;
import dev.ingot.runtime.isa.VectorOp;
import dev.ingot.runtime.jit.Code;
import dev.ingot.runtime.jit.Fold;
import dev.ingot.runtime.jit.JitKernel;
import dev.ingot.runtime.jit.KernelSize;
import dev.ingot.runtime.jit.SizeArguments;
import dev.ingot.runtime.jit.SizedJitKernel;
import dev.ingot.runtime.jit.TaskDispatcher;
import dev.ingot.runtime.loops.numeric.ChannelPairs;
import java.util.List;
import java.util.function.IntConsumer;

/**
 * Copies rows into {@link BalancedTile}s. A power of two brings a row's norm near that of the
 * weights' columns, so that neither drowns the other when they are added.
 *
 * <p>A row is <em>unfit</em> for pairs, and is copied as it is, if its norm is extreme or not
 * finite, or if a few elements make up nearly all of it, as with an outlier or a one-hot code.
 *
 * <p>The count is the number of tiles. The addresses are the first tile, the source, and the norm.
 *
 * @param rows those of each tile that are in use
 * @param lines the length of a row, in lines of a tile
 */
public record BalanceRows(
    BalancedTile tile, int rows, KernelSize lines, KernelSize sourceBytes, KernelSize tileBytes)
    implements JitKernel {
  private static final Register LINES_LEFT = Register.R1;
  private static final Register ROWS_LEFT = Register.R2;
  private static final Register ROW = Register.R3;
  private static final Register HEADER = Register.R4;
  private static final Register FROM = Register.R5;
  private static final Register TO = Register.R6;
  private static final Register FIRST_LINE = Register.R7;
  private static final Register AHEAD = Register.R8;

  // Two of each sum hold a whole period of pairs on every instruction set.
  private static final List<Vector> MAGNITUDES = List.of(new Vector(2), new Vector(3));
  private static final List<Vector> SQUARES = List.of(new Vector(4), new Vector(5));
  private static final List<Vector> NEIGHBOURS = List.of(new Vector(6), new Vector(7));

  private static final List<Vector> SURPLUSES = List.of(new Vector(8), new Vector(9));
  private static final Vector X = new Vector(0);
  private static final Vector OTHER = new Vector(1);

  /** Describes a call for rows of {@code depth} floats, which lie {@code sourceBytes} apart. */
  public static SizedJitKernel of(BalancedTile tile, int rows, long depth, long sourceBytes) {
    SizeArguments sizes = new SizeArguments();
    return sizes.to(
        new BalanceRows(
            tile,
            rows,
            sizes.pass(depth / BalancedTile.LINE),
            sizes.pass(sourceBytes),
            sizes.pass(tile.bytesBefore(depth))));
  }

  @Override
  public void emit(Code code) {
    code.load(ROW, code.address(1));
    code.repeat(
        code.count(),
        () -> {
          code.load(HEADER, code.address(0));
          code.scalar().loadAddress(FIRST_LINE, HEADER.at(tile.bytesBefore(0)));
          code.repeat(rows, ROWS_LEFT, () -> balance(code));
          code.add(code.address(0), tileBytes);
        });
  }

  private void balance(Code code) {
    measure(code);
    Vector scale = writeHeader(code);
    code.load(TO, FIRST_LINE);
    code.load(AHEAD, ROW);
    code.add(AHEAD, sourceBytes);
    sweep(
        code,
        vector -> {
          code.emit(VectorOp.MUL, X, X, scale);
          code.store(TO.at((long) vector * code.isa().vectorBytes()), X);
        },
        () -> {
          code.add(TO, (long) tile.rows() * TaskDispatcher.LINE_BYTES);
          code.scalar().prefetchToL1(AHEAD.at(0));
          code.add(AHEAD, TaskDispatcher.LINE_BYTES);
        });
    code.add(ROW, sourceBytes);
    code.add(HEADER, BalancedTile.ROW_HEADER_BYTES);
    code.add(FIRST_LINE, TaskDispatcher.LINE_BYTES);
  }

  /** Sums the magnitudes, the squares, and the products of neighbours, lane by lane. */
  private void measure(Code code) {
    List.of(MAGNITUDES, SQUARES, NEIGHBOURS)
        .forEach(totals -> totals.forEach(total -> code.fill(total, 0)));
    sweep(
        code,
        vector -> {
          int i = vector % 2;
          code.emit(VectorOp.AND, OTHER, X, code.bits(Integer.MAX_VALUE));
          code.emit(VectorOp.ADD, MAGNITUDES.get(i), MAGNITUDES.get(i), OTHER);
          code.emit(VectorOp.ADD_PRODUCT, SQUARES.get(i), X, X);
          code.vector().swapLanes(OTHER, X, 1);
          code.emit(VectorOp.ADD_PRODUCT, NEIGHBOURS.get(i), X, OTHER);
        },
        () -> {});
  }

  /** Returns the register that has the row's scale. */
  private static Vector writeHeader(Code code) {
    Vector squares = Fold.SUM.across(code, SQUARES);
    Vector unfit = judge(code, Fold.SUM.across(code, MAGNITUDES), squares);

    // Times √2, the ratio of the norms is rounded to a power of two by dropping its significand.
    Vector scale = squares;
    Vector factor = OTHER;
    code.load(Register.R0, code.address(2));
    code.broadcast(factor, Register.R0.at(0));
    code.emit(VectorOp.MUL, squares, squares, code.constant(0.5f));
    code.emit(UnaryVectorOp.SQRT, squares, squares);
    code.emit(VectorOp.DIV, scale, factor, squares);
    code.emit(VectorOp.AND, scale, scale, code.constant(Float.POSITIVE_INFINITY));
    code.compare(unfit, FloatPredicate.GREATER, code.constant(0));
    code.blend(scale, code.constant(1));
    code.emit(VectorOp.DIV, factor, code.fill(factor, 1), scale);
    code.blend(factor, code.constant(0));
    code.emit(UnaryVectorOp.TO_INTS, unfit, unfit);
    code.store(HEADER.at(BalancedTile.FACTOR), factor, 1);
    code.store(HEADER.at(BalancedTile.UNFIT), unfit, 1);
    for (int parity = 0; parity < 2; parity++) {
      Vector surplus = minusSurplus(code, parity);
      code.emit(VectorOp.MUL, surplus, surplus, scale);
      code.emit(VectorOp.MUL, surplus, surplus, scale);
      code.store(HEADER.at(BalancedTile.MINUS_SURPLUS + (long) parity * Float.BYTES), surplus, 1);
    }
    return scale;
  }

  private static Vector minusSurplus(Code code, int parity) {
    for (int i = 0; i < NEIGHBOURS.size(); i++) {
      int first = i * code.isa().lanes();
      Place signs = code.constant(lane -> -ChannelPairs.sign(first + lane, parity));
      code.emit(VectorOp.MUL, SURPLUSES.get(i), NEIGHBOURS.get(i), signs);
    }
    return Fold.SUM.across(code, SURPLUSES);
  }

  /** Returns a register with 1 if the row is unfit, and else 0. */
  private static Vector judge(Code code, Vector magnitudes, Vector squares) {
    Vector unfit = code.fill(X, 0);
    code.emit(VectorOp.MUL, magnitudes, magnitudes, magnitudes);
    code.emit(VectorOp.SUB_PRODUCT, magnitudes, squares, code.constant(ChannelPairs.MIN_SPREAD));
    code.compare(magnitudes, FloatPredicate.LESS, code.constant(0));
    code.blend(unfit, code.constant(1));
    code.compare(squares, FloatPredicate.LESS, code.constant(1 / ChannelPairs.MAX_ENERGY));
    code.blend(unfit, code.constant(1));
    code.compare(squares, FloatPredicate.NOT_LESS, code.constant(ChannelPairs.MAX_ENERGY));
    code.blend(unfit, code.constant(1));
    return unfit;
  }

  /** Loads each vector of the row into {@link #X}, and tells {@code body} its place in its line. */
  private void sweep(Code code, IntConsumer body, Runnable afterLine) {
    code.load(FROM, ROW);
    code.repeat(
        lines,
        LINES_LEFT,
        () -> {
          for (int vector = 0; vector < code.isa().vectors(BalancedTile.LINE); vector++) {
            code.load(X, FROM.at((long) vector * code.isa().vectorBytes()));
            body.accept(vector);
          }
          code.add(FROM, TaskDispatcher.LINE_BYTES);
          afterLine.run();
        });
  }
}
