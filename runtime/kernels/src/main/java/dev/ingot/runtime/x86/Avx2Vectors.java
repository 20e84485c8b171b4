package dev.ingot.runtime.x86;

import dev.ingot.runtime.isa.CodeBuffer;
import dev.ingot.runtime.isa.Isa;
import dev.ingot.runtime.isa.Place;
import dev.ingot.runtime.isa.Place.Memory;
import dev.ingot.runtime.isa.Place.Vector;
import dev.ingot.runtime.x86.X86Assembler.Width;

/** The vector instructions on AVX2, whose mask is the first temporary. */
public final class Avx2Vectors extends X86Vectors {
  private static final int LANES = Isa.AVX2.lanes();
  private static final int QUAD = 4;

  public Avx2Vectors(CodeBuffer buffer) {
    super(buffer, Isa.AVX2, Width.YMM, Isa.AVX2.temporary(0));
  }

  /** Stores part of a vector in pieces, as a masked store takes a dozen cycles on AMD's cores. */
  @Override
  public void store(Memory target, Vector value, int lanes) {
    if (lanes == LANES) {
      wide(VectorOpcode.STORE, value, NONE, target);
    } else if (lanes > QUAD) {
      storeLow(target, value, QUAD);
      wide(VectorOpcode.EXTRACT_HALF, value, NONE, temporary, 1);
      storeLow(target.plus(QUAD * Float.BYTES), temporary, lanes - QUAD);
    } else {
      storeLow(target, value, lanes);
    }
  }

  /** Stores up to four lanes. */
  private void storeLow(Memory target, Vector value, int lanes) {
    if (lanes == 1 || lanes == QUAD) {
      narrow(lanes == 1 ? VectorOpcode.STORE_FLOAT : VectorOpcode.STORE, value, NONE, target);
      return;
    }
    narrow(VectorOpcode.STORE_LONG, value, NONE, target);
    if (lanes == 3) {
      wide(VectorOpcode.SHUFFLE, temporary, value, value, SWAP_PAIRS);
      narrow(VectorOpcode.STORE_FLOAT, temporary, NONE, target.plus(2 * Float.BYTES));
    }
  }

  @Override
  public void storeBytes(Memory target, Vector value, int lanes, boolean signed) {
    wide(VectorOpcode.EXTRACT_HALF, value, NONE, temporary, 1);
    narrow(VectorOpcode.PACK_INTS, value, value, temporary);
    narrow(
        signed ? VectorOpcode.PACK_SIGNED_SHORTS : VectorOpcode.PACK_UNSIGNED_SHORTS,
        value,
        value,
        value);
    if (lanes == LANES) {
      narrow(VectorOpcode.STORE_LONG, value, NONE, target);
      return;
    }
    for (int lane = 0; lane < lanes; lane++) {
      out.emit(VectorOpcode.STORE_BYTE, Width.XMM, value, NONE, target.plus(lane), lane);
    }
  }

  @Override
  void narrowToShorts(Vector result, Vector operand) {
    wide(VectorOpcode.EXTRACT_HALF, operand, NONE, temporary, 1);
    narrow(VectorOpcode.PACK_UNSIGNED_INTS, result, operand, temporary);
  }

  @Override
  public void blend(Vector result, Place source) {
    wide(VectorOpcode.BLEND, result, result, source, temporary.number() << 4);
  }

  @Override
  public void spreadNan(Vector result, Vector source) {
    // A lane of all ones is a NaN, and a union is cheaper than a blend.
    wide(VectorOpcode.OR, result, result, temporary);
  }

  @Override
  void swapQuads(Vector result, Vector source) {
    wide(VectorOpcode.SHUFFLE_HALVES, result, source, source, 1);
  }

  @Override
  public void foldLanes(Vector total, Vector partners, Runnable fold) {
    swapQuads(partners, total);
    fold.run();
    for (int order : new int[] {SWAP_PAIRS, SWAP_NEIGHBOURS}) {
      wide(VectorOpcode.SHUFFLE, partners, total, total, order);
      fold.run();
    }
  }
}
