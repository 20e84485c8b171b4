package dev.ingot.runtime.jit.attention;

import dev.ingot.runtime.isa.FloatPredicate;
import dev.ingot.runtime.isa.Place.Memory;
import dev.ingot.runtime.isa.Place.Register;
import dev.ingot.runtime.isa.Place.Vector;
import dev.ingot.runtime.isa.VectorOp;
import dev.ingot.runtime.jit.Code;
import dev.ingot.runtime.jit.Fold;
import dev.ingot.runtime.jit.JitKernel;
import dev.ingot.runtime.jit.Transcendentals;

/**
 * Joins the softmaxes of an {@link AttentionBlock} whose keys were split among threads. It sets the
 * factors in each part's summary, so that the parts' sums times their factors add up to the result.
 * The count is the number of parts, and the address is the first one's summary.
 *
 * @param partBytes the distance between summaries
 */
public record AttentionMerge(AttentionBlock block, long partBytes, boolean nanToZero)
    implements JitKernel {

  private static final Register SUMMARY = Register.R5;

  private static final Vector HIGHEST = new Vector(0);
  private static final Vector TOTAL = new Vector(1);
  private static final Vector FACTOR = new Vector(2);
  private static final Vector KEPT = new Vector(3);

  @Override
  public void emit(Code code) {
    for (int v = 0; v < block.vectors(code.isa()); v++) {
      merge(code, SUMMARY.at((long) v * code.isa().vectorBytes()));
    }
  }

  private void merge(Code code, Memory lanes) {
    Memory maximum = lanes.plus(AttentionBlock.MAXIMA);
    Memory factor = lanes.plus(AttentionBlock.FACTORS);
    Fold.MAX.begin(code, HIGHEST);
    eachPart(code, () -> code.emit(VectorOp.MAX, HIGHEST, HIGHEST, maximum));
    code.fill(TOTAL, 0);
    eachPart(
        code,
        () -> {
          code.load(FACTOR, maximum);
          code.emit(VectorOp.SUB, FACTOR, FACTOR, HIGHEST);
          new Transcendentals(code).expOfNegative(FACTOR);
          code.emit(VectorOp.ADD_PRODUCT, TOTAL, FACTOR, lanes.plus(AttentionBlock.TOTALS));
          code.store(factor, FACTOR);
        });
    eachPart(
        code,
        () -> {
          code.load(FACTOR, factor);
          code.emit(VectorOp.DIV, FACTOR, FACTOR, TOTAL);
          if (nanToZero) {
            code.compare(TOTAL, FloatPredicate.GREATER, code.constant(0));
            code.blend(code.fill(KEPT, 0), FACTOR);
          }
          code.store(factor, nanToZero ? KEPT : FACTOR);
        });
  }

  private void eachPart(Code code, Runnable body) {
    code.load(SUMMARY, code.address(0));
    code.load(Register.R1, code.count());
    code.repeat(
        Register.R1,
        () -> {
          body.run();
          code.add(SUMMARY, partBytes);
        });
  }
}
