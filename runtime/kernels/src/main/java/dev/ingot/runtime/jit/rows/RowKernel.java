package dev.ingot.runtime.jit.rows;

import dev.ingot.runtime.isa.Isa;
import dev.ingot.runtime.isa.Place.Register;
import dev.ingot.runtime.isa.Place.Vector;
import dev.ingot.runtime.isa.UnaryVectorOp;
import dev.ingot.runtime.isa.VectorOp;
import dev.ingot.runtime.jit.Code;
import dev.ingot.runtime.jit.Columns;
import dev.ingot.runtime.jit.Epilogue;
import dev.ingot.runtime.jit.EpilogueCode;
import dev.ingot.runtime.jit.Fold;
import dev.ingot.runtime.jit.JitKernel;
import dev.ingot.runtime.jit.KernelSize;
import dev.ingot.runtime.jit.RowLoop;
import dev.ingot.runtime.jit.SizeArguments;
import dev.ingot.runtime.jit.SizedJitKernel;
import dev.ingot.runtime.jit.StrideSizes;
import dev.ingot.runtime.jit.Strides;
import dev.ingot.runtime.jit.TileRegister;
import dev.ingot.runtime.jit.Transcendentals;
import java.util.List;
import java.util.function.Consumer;

/**
 * Computes something of each row as a whole, in a few sweeps while the row is in the nearest cache.
 * The count is the number of lines, and its own address is the source's, whose columns are
 * adjacent. The result may replace the source.
 *
 * @param length the bits of a row's length as a float
 * @param chunks the whole chunks of a row that come before its {@code lastChunk}
 */
public record RowKernel(
    RowOperation function,
    RowLoop rows,
    Columns columns,
    KernelSize length,
    KernelSize chunks,
    Columns lastChunk,
    StrideSizes source,
    EpilogueCode epilogue)
    implements JitKernel {

  private static final Register SOURCE = Register.R5;
  private static final int VECTORS = 4;
  private static final List<Vector> TOTALS =
      List.of(new Vector(4), new Vector(5), new Vector(6), new Vector(7));
  private static final Vector CENTRE = new Vector(8);
  private static final Vector OPERAND = new Vector(9);
  private static final Vector CARRIED = new Vector(10);

  /** A longer row is folded in chunks, or its sums would outgrow the digits of their terms. */
  private static final long CHUNK = 1 << 14;

  /** What is computed of a row. */
  public sealed interface RowOperation {}

  /** Gives a result of one column. */
  public record Folded(Fold fold) implements RowOperation {}

  /** Gives two columns: the least and the greatest of the row's elements and zero. */
  public record Extremes() implements RowOperation {}

  /** Scales a row to a mean square of 1, after centring it if asked. */
  public record Normalize(float epsilon, boolean subtractsMean) implements RowOperation {}

  /** Keeps its exponentials in the result, which must hold floats. */
  public record Softmax() implements RowOperation {}

  /** Subtracts the logarithm of the sum of the exponentials. */
  public record LogSoftmax() implements RowOperation {}

  public static SizedJitKernel of(
      Isa isa, RowOperation function, long rows, long columns, Strides source, Epilogue epilogue) {
    SizeArguments sizes = new SizeArguments();
    int group = VECTORS * isa.lanes();
    long chunks = (columns - 1) / CHUNK;
    return sizes.to(
        new RowKernel(
            function,
            RowLoop.of(sizes, rows, 1),
            Columns.of(sizes, columns, group),
            sizes.pass(Float.floatToRawIntBits((float) columns)),
            sizes.pass(chunks),
            Columns.of(sizes, columns - chunks * CHUNK, group),
            sizes.pass(source),
            EpilogueCode.of(sizes, epilogue)));
  }

  @Override
  public void emit(Code code) {
    code.load(SOURCE, epilogue.addressAfter(code, 0));
    rows.sweep(code, one -> row(code), this::advance);
  }

  private void row(Code code) {
    if (function instanceof Folded reduce) {
      Vector total = fold(code, reduce.fold(), SOURCE, cell -> {});
      epilogue.finish(code, List.of(new TileRegister(total, 0, 0, 0, 1)));
    } else if (function instanceof Extremes) {
      extremes(code);
    } else if (function instanceof Normalize normalize) {
      normalize(code, normalize);
    } else if (function instanceof LogSoftmax) {
      logSoftmax(code);
    } else {
      softmax(code);
    }
  }

  private void extremes(Code code) {
    List<Vector> lows = TOTALS.subList(0, 2);
    List<Vector> highs = TOTALS.subList(2, 4);
    TOTALS.forEach(total -> code.fill(total, 0));
    sweep(
        code,
        SOURCE,
        columns,
        cells -> {
          for (TileRegister cell : cells) {
            Vector value = cell.register();
            if (cell.lanes() < code.isa().lanes()) {
              code.emit(VectorOp.AND, value, value, code.lanes(cell.lanes(), -1, 0));
            }
            Fold.MIN.add(code, lows.get(value.number() % 2), value);
            Fold.MAX.add(code, highs.get(value.number() % 2), value);
          }
        },
        moved -> {});
    epilogue.finish(
        code,
        List.of(
            new TileRegister(Fold.MIN.across(code, lows), 0, 0, 0, 1),
            new TileRegister(Fold.MAX.across(code, highs), 0, 0, 1, 1)));
  }

  /** The squares are taken after centring, or a large mean would cancel all their digits. */
  private void normalize(Code code, Normalize normalize) {
    code.broadcast(OPERAND, code.argument(length));
    if (normalize.subtractsMean()) {
      code.emit(VectorOp.DIV, CENTRE, fold(code, Fold.SUM, SOURCE, cell -> {}), OPERAND);
    } else {
      code.fill(CENTRE, 0);
    }
    Vector squares =
        fold(
            code,
            Fold.SUM,
            SOURCE,
            cell -> {
              code.emit(VectorOp.SUB, cell.register(), cell.register(), CENTRE);
              code.emit(VectorOp.MUL, cell.register(), cell.register(), cell.register());
            });
    code.emit(VectorOp.DIV, squares, squares, OPERAND);
    code.emit(VectorOp.ADD, squares, squares, code.constant(normalize.epsilon()));
    code.emit(UnaryVectorOp.SQRT, squares, squares);
    scale(code, SOURCE, squares);
  }

  private void softmax(Code code) {
    Register result = Register.R6;
    code.load(result, code.address(0));
    Vector sum =
        sumExponentials(
            code,
            cell ->
                code.store(result.at(cell.column() * Float.BYTES), cell.register(), cell.lanes()));
    code.fill(CENTRE, 0);
    scale(code, result, sum);
  }

  private void logSoftmax(Code code) {
    code.load(OPERAND, sumExponentials(code, cell -> {}));
    new Transcendentals(code).log(OPERAND);
    finishRow(code, SOURCE, VectorOp.SUB);
  }

  /** Centres the row on its maximum, and sums the exponentials, showing each to {@code reader}. */
  private Vector sumExponentials(Code code, Consumer<TileRegister> reader) {
    code.load(CENTRE, fold(code, Fold.MAX, SOURCE, cell -> {}));
    return fold(
        code,
        Fold.SUM,
        SOURCE,
        cell -> {
          code.emit(VectorOp.SUB, cell.register(), cell.register(), CENTRE);
          new Transcendentals(code).expOfNegative(cell.register());
          reader.accept(cell);
        });
  }

  /** Finishes the row at {@code from}, less the centre and over {@code divisor}. */
  private void scale(Code code, Register from, Vector divisor) {
    code.emit(VectorOp.DIV, OPERAND, code.fill(OPERAND, 1), divisor);
    finishRow(code, from, VectorOp.MUL);
  }

  /** Finishes the row at {@code from}, less the centre and then combined with the operand. */
  private void finishRow(Code code, Register from, VectorOp op) {
    sweep(
        code,
        from,
        columns,
        cells -> {
          for (TileRegister cell : cells) {
            code.emit(VectorOp.SUB, cell.register(), cell.register(), CENTRE);
            code.emit(op, cell.register(), cell.register(), OPERAND);
          }
          epilogue.finish(code, cells);
        },
        moved -> epilogue.advance(code, KernelSize.ZERO, KernelSize.ZERO, moved));
  }

  private Vector fold(Code code, Fold fold, Register from, Consumer<TileRegister> prepare) {
    if (chunks.isZero()) {
      return fold(code, fold, from, columns, prepare);
    }
    fold.begin(code, CARRIED);
    code.repeat(
        chunks,
        Register.R7,
        () -> {
          fold.add(
              code,
              CARRIED,
              fold(code, fold, from, Columns.fixed(CHUNK, columns.group()), prepare));
          move(code, KernelSize.fixed(CHUNK));
        });
    Vector total = fold(code, fold, from, lastChunk, prepare);
    fold.add(code, total, CARRIED);
    move(code, chunks.times(-CHUNK));
    return total;
  }

  private static Vector fold(
      Code code, Fold fold, Register from, Columns span, Consumer<TileRegister> prepare) {
    List<Vector> totals = TOTALS.subList(0, (int) code.isa().vectors(span.widest()));
    totals.forEach(total -> fold.begin(code, total));
    sweep(
        code,
        from,
        span,
        cells -> {
          for (TileRegister cell : cells) {
            prepare.accept(cell);
            fold.add(code, totals.get(cell.register().number()), cell);
          }
        },
        moved -> {});
    return fold.across(code, totals);
  }

  /** Loads the row at {@code from} group by group. R5 and R6 keep step with it. */
  private static void sweep(
      Code code,
      Register from,
      Columns span,
      Consumer<List<TileRegister>> body,
      Consumer<KernelSize> advance) {
    span.sweep(
        code,
        width -> {
          List<TileRegister> cells = TileRegister.block(code.isa(), 1, 1, width);
          cells.forEach(cell -> code.load(cell.register(), from.at(cell.column() * Float.BYTES)));
          body.accept(cells);
        },
        moved -> {
          move(code, moved);
          advance.accept(moved);
        });
  }

  private static void move(Code code, KernelSize columnCount) {
    code.add(SOURCE, columnCount.times(Float.BYTES));
    code.add(Register.R6, columnCount.times(Float.BYTES));
  }

  private void advance(Code code, KernelSize lines, KernelSize rowCount, KernelSize columnCount) {
    source.advance(code, SOURCE, lines, rowCount, columnCount);
    epilogue.advance(code, lines, rowCount, columnCount);
  }
}
