package dev.ingot.runtime.jit.trees;

import dev.ingot.runtime.isa.FloatPredicate;
import dev.ingot.runtime.isa.Place.Register;
import dev.ingot.runtime.isa.Place.Vector;
import dev.ingot.runtime.isa.VectorOp;
import dev.ingot.runtime.jit.Code;
import dev.ingot.runtime.jit.JitKernel;
import dev.ingot.runtime.loops.ensemble.TreeChains;

/**
 * Turns rows of features into the keys that {@link TreeChains} compares: unsigned integers in the
 * order of the floats. The count is the number of rows, and the addresses are theirs and the keys'.
 */
public record TreeKeys(int features, long keyRowBytes) implements JitKernel {
  private static final Register SOURCE = Register.R0;
  private static final Register TARGET = Register.R1;
  private static final Register VECTORS_LEFT = Register.R2;
  private static final Vector FEATURES = new Vector(0);
  private static final Vector KEYS = new Vector(1);
  private static final Vector OTHER = new Vector(2);

  @Override
  public void emit(Code code) {
    code.repeat(
        code.count(),
        () -> {
          code.load(SOURCE, code.address(0));
          code.load(TARGET, code.address(1));
          code.repeat(code.isa().vectors(features), VECTORS_LEFT, () -> convert(code));
          code.add(code.address(0), (long) features * Float.BYTES);
          code.add(code.address(1), keyRowBytes);
        });
  }

  private void convert(Code code) {
    code.load(FEATURES, SOURCE.at(0));
    code.emit(VectorOp.OR, KEYS, FEATURES, code.bits(Integer.MIN_VALUE));
    code.emit(VectorOp.XOR, OTHER, FEATURES, code.bits(-1));
    code.compare(FEATURES, FloatPredicate.LESS, code.constant(0));
    code.blend(KEYS, OTHER);
    storeCopy(code, 0, 0);
    storeCopy(code, keyRowBytes / 2, -1);
    code.add(SOURCE, code.isa().vectorBytes());
    code.add(TARGET, code.isa().vectorBytes());
  }

  private static void storeCopy(Code code, long offset, int keyOfNan) {
    code.load(OTHER, code.bits(keyOfNan));
    code.compare(FEATURES, FloatPredicate.EQUAL, FEATURES);
    code.blend(OTHER, KEYS);
    code.store(TARGET.at(offset), OTHER);
  }
}
