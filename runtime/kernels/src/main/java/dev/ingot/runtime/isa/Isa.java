package dev.ingot.runtime.isa;

import dev.ingot.runtime.isa.Place.Vector;

/** The vector instruction sets that JIT kernels are generated for. */
public enum Isa {
  /** With FMA. */
  AVX2(8, 16, "avx2"),
  /** The F, DQ, BW and VL parts. */
  AVX512(16, 32, "avx512");

  private final int lanes;
  private final int registers;
  private final String spelling;

  Isa(int lanes, int registers, String spelling) {
    this.lanes = lanes;
    this.registers = registers;
    this.spelling = spelling;
  }

  /** Returns the number of floats in a vector. */
  public int lanes() {
    return lanes;
  }

  public int vectorBytes() {
    return lanes * Float.BYTES;
  }

  /** Returns the number of vector registers that a kernel may use. */
  public int registers() {
    return registers;
  }

  /** Returns a vector register, counted from the last. Tiles take theirs from the first on. */
  public Vector temporary(int index) {
    return new Vector(registers - 1 - index);
  }

  /** Returns the floating-point control word that traps nothing and rounds to the nearest. */
  public long floatMode(boolean flushesSubnormals) {
    return flushesSubnormals ? 0x9FC0 : 0x1F80;
  }

  /** Returns the number of vectors that {@code floats} fill, the last one maybe in part. */
  public long vectors(long floats) {
    return (floats + lanes - 1) / lanes;
  }

  @Override
  public String toString() {
    return spelling;
  }
}
