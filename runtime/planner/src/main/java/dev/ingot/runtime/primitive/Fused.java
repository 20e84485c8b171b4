package dev.ingot.runtime.primitive;

import java.util.List;
import java.util.stream.Stream;

/** A post-op as oneDNN has them. The running value is always the left operand. */
public sealed interface Fused {
  /** The most post-ops that one primitive takes. */
  int LIMIT = 32;

  /** Returns the post-ops as oneDNN is given them, with each composed one in its parts. */
  static List<Fused> flattened(List<Fused> postOps) {
    return postOps.stream()
        .<Fused>flatMap(f -> f instanceof Composed whole ? whole.parts().stream() : Stream.of(f))
        .toList();
  }

  /** A function of the running value that takes several post-ops. Plans list it by its name. */
  record Composed(String name, List<Eltwise> parts) implements Fused {
    @Override
    public String toString() {
      return name;
    }
  }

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
