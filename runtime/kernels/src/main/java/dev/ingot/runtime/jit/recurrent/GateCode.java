package dev.ingot.runtime.jit.recurrent;

import static dev.ingot.runtime.isa.VectorOp.ADD;
import static dev.ingot.runtime.isa.VectorOp.ADD_PRODUCT;
import static dev.ingot.runtime.isa.VectorOp.MUL;
import static dev.ingot.runtime.isa.VectorOp.MUL_THEN_ADD;
import static dev.ingot.runtime.isa.VectorOp.SUB;
import static dev.ingot.runtime.isa.VectorOp.SUB_PRODUCT;

import dev.ingot.ir.op.Composite;
import dev.ingot.ir.op.Lowered;
import dev.ingot.ir.op.OpCall;
import dev.ingot.runtime.isa.FloatPredicate;
import dev.ingot.runtime.isa.Place.Memory;
import dev.ingot.runtime.isa.Place.Register;
import dev.ingot.runtime.isa.Place.Vector;
import dev.ingot.runtime.jit.Code;
import dev.ingot.runtime.jit.FormulaCode;
import dev.ingot.runtime.jit.Functions;
import dev.ingot.runtime.jit.recurrent.GateFormula.PassKind;
import dev.ingot.runtime.jit.recurrent.RecurrentSteps.Geometry;
import dev.ingot.runtime.jit.recurrent.RecurrentSteps.RecurrentAddress;
import java.util.List;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;

/**
 * Emits a {@link GateFormula} for one tile of {@link RecurrentSteps}, in which each row has a
 * register for each gate. Its code changes R0 and R1.
 */
final class GateCode {
  private static final Register POINTER = Register.R0;
  private static final Register LIMIT = Register.R1;

  /** The positions among a formula's activations. */
  private static final int OF_GATES = 0;

  private static final int OF_CANDIDATE = 1;
  private static final int OF_CELL = 2;

  private final Code code;
  private final GateFormula formula;
  private final Geometry geometry;
  private final int rows;
  private final int gates;

  GateCode(Code code, GateFormula formula, Geometry geometry, int rows) {
    this.code = code;
    this.formula = formula;
    this.geometry = geometry;
    this.rows = rows;
    gates = formula.kind().gates();
  }

  /** Clears the sums, and asks for the inputs' share, so that it arrives while they are made. */
  void beginSums() {
    pointAt(RecurrentAddress.GATES, geometry.gateRow());
    for (int row = 0; row < rows; row++) {
      for (int gate = 0; gate < gates; gate++) {
        code.scalar().prefetchToL1(POINTER.at(row * geometry.gateRow() + gateOffset(gate)));
        code.fill(sum(row, gate), 0);
      }
    }
  }

  /** Computes the next state from the sums, and stores it. */
  void finish() {
    PassKind kind = formula.kind();
    // A GRU's reset gate comes between the candidate's product and its input.
    for (int gate = 0; gate < (kind == PassKind.GRU ? 2 : gates); gate++) {
      for (int row = 0; row < rows; row++) {
        code.emit(ADD, sum(row, gate), sum(row, gate), input(row, gate));
      }
    }
    switch (kind) {
      case RNN -> {
        activate(OF_GATES, 0);
        update(RecurrentAddress.PREVIOUS, RecurrentAddress.NEXT, 0);
      }
      case LSTM -> lstm();
      case GRU -> gru();
      case GRU_RESET -> gruReset();
      case GRU_UPDATE -> gruUpdate();
    }
  }

  private void lstm() {
    int input = 0;
    int output = 1;
    int forget = 2;
    int candidate = 3;
    peepAndActivate(input);
    if (formula.coupled()) {
      forEachRow(
          row -> code.emit(SUB, sum(row, forget), code.fill(sum(row, forget), 1), sum(row, input)));
    } else {
      peepAndActivate(forget);
    }
    activate(OF_CANDIDATE, candidate);
    forEachRow(
        row -> {
          Vector cell = sum(row, candidate);
          code.emit(MUL, cell, cell, sum(row, input));
          code.emit(ADD_PRODUCT, cell, sum(row, forget), state(RecurrentAddress.CARRIED, row));
        });
    update(RecurrentAddress.CARRIED, RecurrentAddress.CARRIED, candidate);
    peepAndActivate(output);
    activate(OF_CELL, candidate);
    forEachRow(row -> code.emit(MUL, sum(row, output), sum(row, output), sum(row, candidate)));
    update(RecurrentAddress.PREVIOUS, RecurrentAddress.NEXT, output);
  }

  /** Finishes an LSTM's gate, which may see the cell as it is stored now. */
  private void peepAndActivate(int gate) {
    if (formula.peeps()) {
      Vector peephole = code.temporary(1);
      code.load(peephole, shared(gate));
      forEachRow(
          row ->
              code.emit(
                  ADD_PRODUCT, sum(row, gate), peephole, state(RecurrentAddress.CARRIED, row)));
    }
    activate(OF_GATES, gate);
  }

  private void gru() {
    int reset = 1;
    int candidate = 2;
    activate(OF_GATES, 0);
    activate(OF_GATES, reset);
    forEachRow(
        row -> {
          Vector sum = sum(row, candidate);
          code.emit(ADD, sum, sum, shared(0));
          code.emit(MUL_THEN_ADD, sum, sum(row, reset), input(row, candidate));
        });
    activate(OF_CANDIDATE, candidate);
    forEachRow(row -> mix(row, sum(row, candidate), sum(row, 0)));
    update(RecurrentAddress.PREVIOUS, RecurrentAddress.NEXT, candidate);
  }

  private void gruReset() {
    activate(OF_GATES, 0);
    activate(OF_GATES, 1);
    forEachRow(
        row -> code.emit(MUL, sum(row, 1), sum(row, 1), state(RecurrentAddress.PREVIOUS, row)));
    store(RecurrentAddress.CARRIED, 0);
    store(RecurrentAddress.NEXT, 1);
  }

  private void gruUpdate() {
    forEachRow(row -> code.emit(ADD, sum(row, 0), sum(row, 0), shared(0)));
    activate(OF_CANDIDATE, 0);
    Vector updateGate = code.temporary(1);
    forEachRow(
        row -> {
          code.load(updateGate, state(RecurrentAddress.CARRIED, row));
          mix(row, sum(row, 0), updateGate);
        });
    update(RecurrentAddress.PREVIOUS, RecurrentAddress.NEXT, 0);
  }

  /** Computes {@code (1 - share) * candidate + share * previous}, in the candidate's register. */
  private void mix(int row, Vector candidate, Vector share) {
    code.emit(SUB_PRODUCT, candidate, share, candidate);
    code.emit(ADD_PRODUCT, candidate, share, state(RecurrentAddress.PREVIOUS, row));
  }

  private void activate(int activation, int gate) {
    List<Vector> values = IntStream.range(0, rows).mapToObj(row -> sum(row, gate)).toList();
    Functions functions = new Functions(code);
    for (OpCall call : formula.activations().get(activation)) {
      if (call.op() instanceof Composite composite) {
        values.forEach(value -> FormulaCode.apply(code, composite.formula(call), value));
      } else if (call.op() == Lowered.AFFINE) {
        functions.affine(values, call.get(Lowered.SCALE), call.get(Lowered.SHIFT));
      } else {
        functions.apply(call, values);
      }
    }
  }

  /** Stores the registers of a gate as a new state, or the old state in rows that are masked. */
  private void update(RecurrentAddress old, RecurrentAddress target, int gate) {
    if (geometry.maskRow().isPresent()) {
      long maskRow = geometry.maskRow().get();
      Vector flag = code.temporary(1);
      for (int row = 0; row < rows; row++) {
        pointAtRow(RecurrentAddress.MASK, maskRow);
        code.broadcast(flag, POINTER.at(row * maskRow));
        Memory kept = state(old, row);
        code.compare(flag, FloatPredicate.EQUAL, code.constant(0));
        code.blend(sum(row, gate), kept);
      }
    }
    store(target, gate);
  }

  /** The last panel may have fewer units than a vector has lanes. */
  private void store(RecurrentAddress target, int gate) {
    int lanes = code.isa().lanes();
    int rest = (int) (geometry.hidden() % lanes);
    IntConsumer storeLanes =
        count ->
            forEachRow(
                row -> code.store(POINTER.at(row * geometry.stateRow()), sum(row, gate), count));
    pointAt(target, geometry.stateRow());
    if (rest == 0) {
      storeLanes.accept(lanes);
      return;
    }
    code.scalar().set(LIMIT, (geometry.hidden() - rest) * Float.BYTES);
    code.scalar().subtract(LIMIT, RecurrentSteps.COLUMN);
    code.branch(LIMIT, () -> storeLanes.accept(lanes), () -> storeLanes.accept(rest));
  }

  private Vector sum(int row, int gate) {
    return new Vector(row * gates + gate);
  }

  /** Like the next two, this returns a place that holds until the next of them is called. */
  private Memory input(int row, int gate) {
    pointAt(RecurrentAddress.GATES, geometry.gateRow());
    return POINTER.at(row * geometry.gateRow() + gateOffset(gate));
  }

  private Memory state(RecurrentAddress tensor, int row) {
    pointAt(tensor, geometry.stateRow());
    return POINTER.at(row * geometry.stateRow());
  }

  private Memory shared(int gate) {
    pointAt(RecurrentAddress.SHARED, 0);
    return POINTER.at(gateOffset(gate));
  }

  private long gateOffset(int gate) {
    return gate * geometry.hidden() * Float.BYTES;
  }

  /** Points at the tile's first row and the panel's first unit. */
  private void pointAt(RecurrentAddress tensor, long rowBytes) {
    pointAtRow(tensor, rowBytes);
    code.scalar().add(POINTER, RecurrentSteps.COLUMN);
  }

  private void pointAtRow(RecurrentAddress tensor, long rowBytes) {
    code.scalar().set(POINTER, rowBytes);
    code.scalar().multiply(POINTER, RecurrentSteps.ROW);
    code.scalar().add(POINTER, RecurrentSteps.address(code, tensor));
  }

  private void forEachRow(IntConsumer emit) {
    IntStream.range(0, rows).forEach(emit);
  }
}
