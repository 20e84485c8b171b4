package dev.ingot.runtime.isa;

import dev.ingot.runtime.isa.Place.Vector;

/** The vector instruction sets that JIT kernels are generated for. */
public enum Isa {
  /** With FMA. */
  AVX2(8, 16, "avx2"),
  /** The F, DQ, BW and VL parts. */
  AVX512(16, 32, "avx512"),
  /** Of ARMv8.0. It has 32 registers, of which its emitter keeps two. */
  NEON(4, 30, "neon");

  private static final int FPCR_FLUSH_TO_ZERO = 1 << 24;
  private static final int MXCSR_NO_TRAPS = 0x1F80;
  private static final int MXCSR_WITHOUT_SUBNORMALS = 0x8040;

  private final int lanes;
  private final int registers;
  private final String shortName;

  Isa(int lanes, int registers, String shortName) {
    this.lanes = lanes;
    this.registers = registers;
    this.shortName = shortName;
  }

  /** Tells whether a processor with this instruction set also runs code for {@code other}. */
  public boolean includes(Isa other) {
    return this == other || (this == AVX512 && other == AVX2);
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
    if (this == NEON) {
      return flushesSubnormals ? FPCR_FLUSH_TO_ZERO : 0;
    }
    return flushesSubnormals ? MXCSR_NO_TRAPS | MXCSR_WITHOUT_SUBNORMALS : MXCSR_NO_TRAPS;
  }

  /** Returns the number of vectors that {@code floats} fill, the last one maybe in part. */
  public long vectors(long floats) {
    return (floats + lanes - 1) / lanes;
  }

  @Override
  public String toString() {
    return shortName;
  }
}
