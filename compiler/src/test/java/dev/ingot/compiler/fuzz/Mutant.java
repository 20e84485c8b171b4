package dev.ingot.compiler.fuzz;

/**
 * A changed file.
 *
 * @param graph for a rule, the text of a graph in which the original fires
 */
record Mutant(Kind kind, byte[] bytes, String graph) {
  /** The formats, by their extensions. */
  enum Kind {
    ONNX,
    IR,
    PAT,
    NPY
  }
}
