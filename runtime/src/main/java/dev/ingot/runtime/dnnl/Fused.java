package dev.ingot.runtime.dnnl;

/** A post-op as oneDNN has them. The running value is always the left operand. */
public sealed interface Fused {
  /** The most post-ops that one primitive takes. */
  int LIMIT = 32;

  /** A function of the running value. */
  record Eltwise(Algorithm algorithm, float alpha, float beta) implements Fused {
    @Override
    public String toString() {
      return algorithm.toString();
    }
  }

  /** A function of the running value and one more argument. */
  record Arithmetic(Algorithm algorithm, Descriptor operand) implements Fused {
    @Override
    public String toString() {
      return algorithm.toString();
    }
  }

  /** Adds {@code scale} times what the result's memory held before. */
  record Sum(float scale) implements Fused {
    @Override
    public String toString() {
      return "sum";
    }
  }
}
