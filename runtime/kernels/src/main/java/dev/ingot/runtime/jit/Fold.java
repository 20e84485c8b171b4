package dev.ingot.runtime.jit;

import dev.ingot.ir.op.Binary;
import dev.ingot.runtime.isa.Place;
import dev.ingot.runtime.isa.Place.Vector;
import dev.ingot.runtime.isa.VectorOp;
import java.util.List;

/** A way to fold many floats into one. */
public enum Fold {
  SUM(0, Binary.ADD),
  MAX(Float.NEGATIVE_INFINITY, Binary.MAX),
  MIN(Float.POSITIVE_INFINITY, Binary.MIN);

  private final float identity;
  private final Binary function;

  Fold(float identity, Binary function) {
    this.identity = identity;
    this.function = function;
  }

  public void begin(Code code, Vector total) {
    code.fill(total, identity);
  }

  /** Folds {@code value} into {@code total}. It may change the first two temporaries. */
  public void add(Code code, Vector total, Place value) {
    new Functions(code).combine(function, false, total, value);
  }

  /** Folds the lanes of {@code cell} that lie inside the row into {@code total}, and spoils it. */
  public void add(Code code, Vector total, TileRegister cell) {
    Vector value = cell.register();
    if (cell.lanes() < code.isa().lanes()) {
      code.emit(VectorOp.AND, value, value, code.lanes(cell.lanes(), -1, 0));
      code.emit(
          VectorOp.OR,
          value,
          value,
          code.lanes(cell.lanes(), 0, Float.floatToRawIntBits(identity)));
    }
    add(code, total, value);
  }

  /** Leaves the fold of all lanes of {@code totals} in each lane of the first, and returns it. */
  public Vector across(Code code, List<Vector> totals) {
    Vector total = totals.get(0);
    Vector other = code.temporary(2);
    totals.subList(1, totals.size()).forEach(next -> add(code, total, next));
    code.vector().foldLanes(total, other, () -> add(code, total, other));
    return total;
  }
}
