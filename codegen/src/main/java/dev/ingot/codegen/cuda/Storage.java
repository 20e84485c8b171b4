package dev.ingot.codegen.cuda;

/** What holds the elements of a value on the GPU. */
sealed interface Storage {
  /** Memory of the GPU. One that {@code init} fills is constant. */
  record Buffer(String name, boolean constant) implements Storage {}

  /** A number, which kernels have in their code. */
  record Literal(float value) implements Storage {}
}
