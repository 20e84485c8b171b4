package dev.ingot.runtime.x86;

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

  public int registers() {
    return registers;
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
