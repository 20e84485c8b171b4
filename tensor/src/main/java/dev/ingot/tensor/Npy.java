package dev.ingot.tensor;

import java.nio.file.Path;

/**
 * NumPy's {@code .npy} files. Either byte order and Fortran order are read, and {@code float64}
 * becomes {@code f32}.
 *
 * <pre>{@code
 * Npy.write(Path.of("y.npy"), model.run(Npy.read(Path.of("x.npy"))));
 * }</pre>
 */
public final class Npy {
  private Npy() {}

  /** Reads a file onto the heap. */
  public static Tensor read(Path file) {
    return NpyFormat.read(file);
  }

  /** Writes a file, whole or not at all. */
  public static void write(Path file, Tensor tensor) {
    NpyFormat.write(file, tensor);
  }
}
