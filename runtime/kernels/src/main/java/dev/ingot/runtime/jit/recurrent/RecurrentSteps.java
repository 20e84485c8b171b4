package dev.ingot.runtime.jit.recurrent;

import dev.ingot.runtime.isa.Isa;
import dev.ingot.runtime.isa.Label;
import dev.ingot.runtime.isa.Place.Memory;
import dev.ingot.runtime.isa.Place.Register;
import dev.ingot.runtime.jit.Code;
import dev.ingot.runtime.jit.JitKernel;
import dev.ingot.runtime.jit.KernelSize;
import dev.ingot.runtime.jit.SizeArguments;
import dev.ingot.runtime.jit.SizedJitKernel;
import dev.ingot.runtime.jit.StrideSizes;
import dev.ingot.runtime.jit.Taps;
import dev.ingot.runtime.jit.gemm.GemmKernel;
import dev.ingot.runtime.jit.gemm.TileSums;
import java.util.Optional;

/**
 * The steps of a recurrent layer in one direction: the product of the hidden state with the
 * recurrent weights, and the gates in its epilogue. The count is the number of steps, and the
 * addresses are those of {@link RecurrentAddress}.
 *
 * <p>A panel of the weights has one vector of units for each gate, so a tile holds all that its
 * units' next state depends on. Steps go through the panels forward and backward in turn. Weights
 * that outgrow a cache are then still in it where a step begins.
 *
 * @param tiledRows the rows of the batch that whole tiles cover, which {@code restRows} follow in
 *     one tile or two
 * @param firstColumn the bytes from a row's first unit to that of the first panel
 * @param gateStep the bytes between two steps in {@link RecurrentAddress#GATES}, which may be
 *     negative
 * @param stateStep the same in {@link RecurrentAddress#NEXT}
 * @param maskStep the same in {@link RecurrentAddress#MASK}
 */
public record RecurrentSteps(
    GateFormula formula,
    Geometry geometry,
    int tileRows,
    KernelSize tiledRows,
    int restRows,
    KernelSize firstColumn,
    KernelSize panels,
    KernelSize gateStep,
    KernelSize stateStep,
    KernelSize maskStep)
    implements JitKernel {

  /** Holds the bytes from a row's first unit to that of the current panel. */
  static final Register COLUMN = Register.R4;

  /** Holds the number of the current tile's first row. */
  static final Register ROW = Register.R11;

  private static final Register COLUMN_STEP = Register.R10;
  private static final Register PANELS_LEFT = Register.R12;
  private static final Register SCRATCH = Register.R0;

  /** The kernel's addresses, in order. Each is that of the first row's first unit. */
  public enum RecurrentAddress {
    /** The inputs' share of the first gate that the formula needs. */
    GATES(0),
    /** What the weights multiply. */
    FACTOR(1),
    /** The hidden state before the first step. */
    PREVIOUS(2),
    /** Where the first step's result goes. */
    NEXT(3),
    /** An LSTM's cell, or the update gate between the passes of a GRU. It changes in place. */
    CARRIED(4),
    /** A GRU's bias or an LSTM's peepholes, which all rows share. */
    SHARED(5),
    /** A float for each row, which is zero where the step keeps the state. */
    MASK(6),
    WEIGHTS(7);

    private final int position;

    RecurrentAddress(int position) {
      this.position = position;
    }
  }

  /**
   * The sizes that follow from a layer's weights. Rows are so many bytes apart in the gates, in all
   * states, and in the mask, which is empty if there is none.
   */
  public record Geometry(long hidden, long gateRow, long stateRow, Optional<Long> maskRow) {}

  /** The bytes between two steps in the gates, the states and the mask. */
  public record StepBytes(long gates, long states, long mask) {}

  /** Describes a call for some rows, and for {@code panels} from number {@code firstPanel} on. */
  public static SizedJitKernel of(
      Isa isa,
      GateFormula formula,
      Geometry geometry,
      long rows,
      long firstPanel,
      long panels,
      StepBytes steps) {
    int most = GemmKernel.maxRows(isa, (long) formula.kind().gates() * isa.lanes());
    long tiles = (rows + most - 1) / most;
    int tileRows = (int) ((rows + tiles - 1) / tiles);
    long rest = rows % tileRows;
    // A tile of one row has too few sums to hide their latency, so it takes some of the last
    // tile's.
    if (rest == 1 && tileRows > 2 && rows > 2L * tileRows) {
      rest += tileRows;
    }
    SizeArguments sizes = new SizeArguments();
    return sizes.to(
        new RecurrentSteps(
            formula,
            geometry,
            tileRows,
            sizes.pass(rows - rest),
            (int) rest,
            sizes.pass(firstPanel * isa.vectorBytes()),
            sizes.pass(panels),
            sizes.pass(steps.gates),
            sizes.pass(steps.states),
            sizes.pass(steps.mask)));
  }

  @Override
  public void emit(Code code) {
    code.clear(COLUMN);
    code.add(COLUMN, firstColumn);
    code.scalar().set(COLUMN_STEP, code.isa().vectorBytes());
    code.repeat(
        code.count(),
        () -> {
          code.repeat(panels, PANELS_LEFT, () -> panel(code));
          turnAround(code);
          advance(code);
        });
  }

  private void panel(Code code) {
    code.clear(ROW);
    Label nextTile = code.scalar().place(new Label());
    tile(code, tileRows);
    code.add(ROW, tileRows);
    code.scalar().jumpIfLess(ROW, code.argument(tiledRows), nextTile);
    int half = restRows > tileRows ? restRows / 2 : 0;
    if (half > 0) {
      tile(code, half);
      code.add(ROW, half);
    }
    if (restRows > 0) {
      tile(code, restRows - half);
    }
    code.scalar().add(COLUMN, COLUMN_STEP);
  }

  private void tile(Code code, int rows) {
    int gates = formula.kind().gates();
    GateCode epilogue = new GateCode(code, formula, geometry, rows);
    epilogue.beginSums();
    code.scalar().set(TileSums.TILE_OFFSET, geometry.stateRow);
    code.scalar().multiply(TileSums.TILE_OFFSET, ROW);
    code.scalar().set(SCRATCH, geometry.hidden * gates);
    code.scalar().multiply(SCRATCH, COLUMN);
    code.scalar().add(SCRATCH, address(code, RecurrentAddress.WEIGHTS));
    new TileSums(
            rows,
            gates * code.isa().lanes(),
            1,
            Taps.ONE,
            TileSums.Depth.fixed(geometry.hidden),
            new StrideSizes(
                KernelSize.ZERO,
                KernelSize.fixed(geometry.stateRow),
                KernelSize.fixed(Float.BYTES)),
            (long) gates * code.isa().vectorBytes(),
            TileSums.Prefetch.NONE,
            null)
        .emit(code, SCRATCH, address(code, RecurrentAddress.FACTOR));
    epilogue.finish();
  }

  /** Goes back to the last panel, from which the next step runs the other way. */
  private static void turnAround(Code code) {
    code.clear(SCRATCH);
    code.scalar().subtract(SCRATCH, COLUMN_STEP);
    code.load(COLUMN_STEP, SCRATCH);
    code.scalar().add(COLUMN, COLUMN_STEP);
  }

  private void advance(Code code) {
    code.load(SCRATCH, address(code, RecurrentAddress.NEXT));
    code.scalar().store(address(code, RecurrentAddress.FACTOR), SCRATCH);
    code.scalar().store(address(code, RecurrentAddress.PREVIOUS), SCRATCH);
    code.add(address(code, RecurrentAddress.NEXT), stateStep);
    code.add(address(code, RecurrentAddress.GATES), gateStep);
    code.add(address(code, RecurrentAddress.MASK), maskStep);
  }

  static Memory address(Code code, RecurrentAddress tensor) {
    return code.address(tensor.position);
  }
}
