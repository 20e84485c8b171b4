package dev.ingot.tensor;

import java.nio.file.Path;

/**
 * NumPy's {@code .npy} files. Either byte order and Fortran order are read. NumPy has no {@code
 * bf16}, so that is written as {@code float32}.
 *
 * <pre>{@code
 * Npy.write(Path.of("y.npy"), model.run(Npy.read(Path.of("x.npy"))));
 * }</pre>
 */
public final class Npy {
  private Npy() {}

  /**
   * Reads a file onto the heap. {@code float64}, which NumPy makes unasked, becomes {@code f32}.
   */
  public static Tensor read(Path file) {
    Tensor stored = readExact(file);
    return stored.elementType() == ElementType.F64 ? stored.cast(ElementType.F32) : stored;
  }

  /** Reads a file onto the heap in the element type that it has, {@code f64} included. */
  public static Tensor readExact(Path file) {
    return NpyFormat.read(file);
  }

  /** Writes a file, whole or not at all. */
  public static void write(Path file, Tensor tensor) {
    NpyFormat.write(file, tensor);
  }
}
