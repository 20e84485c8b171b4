package dev.ingot.ir.graph;

import dev.ingot.ir.type.TensorType;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Npy;
import dev.ingot.tensor.RandomTensors;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.WeightFormat;
import java.nio.file.Path;

/** Where a parameter's elements come from. Nothing is read or drawn until {@link #load}. */
public sealed interface Initializer {
  /** The most elements of an imported or computed parameter that text spells out. */
  int MAX_SPELLED_ELEMENTS = 64;

  /** Returns the elements of a parameter of the given type. Callers must not change them. */
  Tensor load(TensorType type);

  /** Holds an imported or computed tensor. */
  static Initializer of(Tensor tensor) {
    return tensor.elementCount() <= MAX_SPELLED_ELEMENTS ? new Spelled(tensor) : new Held(tensor);
  }

  /** Elements that the text spells out. */
  record Spelled(Tensor tensor) implements Initializer {
    @Override
    public Tensor load(TensorType type) {
      return tensor;
    }
  }

  /** Elements in memory, too many to print. */
  record Held(Tensor tensor) implements Initializer {
    @Override
    public Tensor load(TensorType type) {
      return tensor;
    }
  }

  /** All zeros or all ones. */
  record Filled(boolean ones) implements Initializer {
    @Override
    public Tensor load(TensorType type) {
      Tensor tensor = Tensor.zeros(type.element(), type.sizes());
      for (int i = 0; ones && i < tensor.elementCount(); i++) {
        tensor.setLong(i, 1);
      }
      return tensor;
    }
  }

  /** Uniform within ±√(6 / (fan in + fan out)), for a shape of {@code [out, in, kernel...]}. */
  record Glorot(long seed) implements Initializer {
    @Override
    public Tensor load(TensorType type) {
      long[] shape = type.sizes();
      double outputs = shape.length > 0 ? (double) shape[0] : 1;
      double inputs = shape.length > 1 ? (double) shape[1] : outputs;
      double fans = inputs + outputs;
      for (int axis = 2; axis < shape.length; axis++) {
        fans *= (double) shape[axis];
      }
      double limit = Math.sqrt(6 / fans);
      return new RandomTensors(seed).uniform(-limit, limit, shape);
    }
  }

  /** A {@code .npy} file at {@code path}, as the text gives it, from the graph's {@code folder}. */
  record NpyFile(Path folder, String path) implements Initializer {
    @Override
    public Tensor load(TensorType type) {
      Path file = folder.resolve(path);
      Tensor tensor = Npy.read(file);
      if (!TensorType.of(tensor).equals(type)) {
        throw new IngotException(file + ": expected " + type + ", but it holds " + tensor);
      }
      return tensor;
    }
  }

  /** The bytes at {@code offset} in a weights file, named as for {@link NpyFile}. */
  record Stored(Path folder, String path, long offset) implements Initializer {
    @Override
    public Tensor load(TensorType type) {
      return WeightFormat.map(folder.resolve(path), offset, type.element(), type.sizes());
    }
  }
}
