package dev.ingot.runtime.x86;

import dev.ingot.runtime.isa.CodeBuffer;
import dev.ingot.runtime.isa.Isa;
import dev.ingot.runtime.isa.Place;
import dev.ingot.runtime.isa.Place.Memory;
import dev.ingot.runtime.isa.Place.Vector;
import dev.ingot.runtime.x86.X86Assembler.Width;
import java.util.List;

/** The vector instructions on AVX-512, whose mask is mask register 1. */
public final class Avx512Vectors extends X86Vectors {
  private static final Vector MASK = new Vector(1);

  public Avx512Vectors(CodeBuffer buffer) {
    super(buffer, Isa.AVX512, Width.ZMM, MASK);
  }

  @Override
  public void store(Memory target, Vector value, int lanes) {
    storeMasked(VectorOpcode.STORE, target, value, lanes);
  }

  @Override
  public void storeBytes(Memory target, Vector value, int lanes, boolean signed) {
    storeMasked(VectorOpcode.STORE_BYTES, target, value, lanes);
  }

  @Override
  void narrowToShorts(Vector result, Vector operand) {
    wide(VectorOpcode.NARROW_TO_SHORTS, operand, NONE, result);
  }

  @Override
  public void blend(Vector result, Place source) {
    out.emit(VectorOpcode.LOAD, Width.MASKED_ZMM, result, NONE, source, X86Assembler.NO_IMMEDIATE);
  }

  @Override
  public void spreadNan(Vector result, Vector source) {
    blend(result, source);
  }

  @Override
  public void addProducts(List<Vector> sums, Memory factor, List<Place> weights) {
    if (sums.size() == 1 && weights.get(0) instanceof Vector weight) {
      out.emit(
          VectorOpcode.ADD_PRODUCT,
          Width.BROADCAST_ZMM,
          sums.get(0),
          weight,
          factor,
          X86Assembler.NO_IMMEDIATE);
    } else {
      super.addProducts(sums, factor, weights);
    }
  }

  @Override
  void swapQuads(Vector result, Vector source) {
    wide(VectorOpcode.SHUFFLE_QUARTERS, result, source, source, SWAP_NEIGHBOURS);
  }

  @Override
  public void foldLanes(Vector total, Vector partners, Runnable fold) {
    for (int order : new int[] {SWAP_PAIRS, SWAP_NEIGHBOURS}) {
      wide(VectorOpcode.SHUFFLE_QUARTERS, partners, total, total, order);
      fold.run();
      wide(VectorOpcode.SHUFFLE, partners, total, total, order);
      fold.run();
    }
  }

  private void storeMasked(VectorOpcode op, Memory target, Vector value, int lanes) {
    boolean whole = lanes == Isa.AVX512.lanes();
    if (!whole) {
      narrow(VectorOpcode.LOAD_MASK, MASK, NONE, buffer.constant((1 << lanes) - 1));
    }
    out.emit(
        op, whole ? Width.ZMM : Width.MASKED_ZMM, value, NONE, target, X86Assembler.NO_IMMEDIATE);
  }
}
