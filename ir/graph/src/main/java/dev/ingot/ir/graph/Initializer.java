package dev.ingot.ir.graph;

import dev.ingot.ir.blocks.BlockCalls;
import dev.ingot.ir.blocks.Blocks;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.type.TensorType;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Npy;
import dev.ingot.tensor.NpyFormat;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.file.SourceFile;
import dev.ingot.tensor.file.WeightFormat;
import dev.ingot.tensor.random.RandomTensors;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Supplier;

/** Where a parameter's elements come from. Nothing is read or drawn until {@link #load}. */
public sealed interface Initializer {
  /** The most elements of an imported or computed parameter that text lists in place. */
  int MAX_INLINE_ELEMENTS = 64;

  /** Returns the elements of a parameter of the given type. Callers must not change them. */
  Tensor load(TensorType type);

  /** Returns the elements block by block, for a reader that need not have them all at once. */
  default Blocks blocks(TensorType type) {
    return Blocks.of(load(type));
  }

  /** Tells whether text can give these elements only as a reference into a weights file. */
  default boolean needsWeightsFile() {
    return this instanceof Held
        || this instanceof Stored
        || this instanceof InFile
        || this instanceof Folded
        || this instanceof Recoded;
  }

  /** Holds an imported or computed tensor. Strings are always inline. */
  static Initializer of(Tensor tensor) {
    return tensor.elementCount() <= MAX_INLINE_ELEMENTS
            || tensor.elementType() == ElementType.STRING
        ? new Inline(tensor)
        : new Held(tensor);
  }

  /** Elements that the text lists in place. */
  record Inline(Tensor tensor) implements Initializer {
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

  /**
   * Imported elements, too many to print, that are still in the model's file.
   *
   * @param whole gives all of them, as a mapping of the file where it can
   */
  record InFile(Supplier<Tensor> whole, Blocks blocks) implements Initializer {
    @Override
    public Tensor load(TensorType type) {
      return whole.get();
    }

    @Override
    public Blocks blocks(TensorType type) {
      return blocks;
    }
  }

  /**
   * The result of a call on constants, too large to print, which is computed whenever it is read.
   *
   * @param calls how many calls that takes, with those of its operands
   */
  record Folded(OpCall call, List<Node> operands, int calls) implements Initializer {
    /** This bounds both the work for each element, and how deep reading a block recurs. */
    private static final int MAX_CALLS = 32;

    /** Returns the result of {@code call}, if it can be computed a block at a time. */
    public static Optional<Folded> of(OpCall call, List<Node> constants) {
      long calls = 1;
      for (Node operand : constants) {
        if (operand.definition() instanceof Definition.Parameter parameter
            && parameter.initializer() instanceof Folded folded) {
          calls += folded.calls;
        }
      }
      return BlockCalls.supports(call) && calls <= MAX_CALLS
          ? Optional.of(new Folded(call, List.copyOf(constants), (int) calls))
          : Optional.empty();
    }

    @Override
    public Tensor load(TensorType type) {
      return blocks(type).whole();
    }

    @Override
    public Blocks blocks(TensorType type) {
      return BlockCalls.apply(call, type, operands.stream().map(Node::blocks).toList());
    }

    /** Each branch that captures a constant has a node of its own for it. */
    @Override
    public boolean equals(Object other) {
      return other instanceof Folded that
          && call.equals(that.call)
          && sources().equals(that.sources());
    }

    @Override
    public int hashCode() {
      return 31 * call.hashCode() + sources().hashCode();
    }

    private List<List<Object>> sources() {
      return operands.stream().map(x -> List.<Object>of(x.definition(), x.type())).toList();
    }
  }

  /**
   * Other constants in another form, which is computed whenever it is read.
   *
   * @param recipe a record, so that equal results are stored once
   */
  record Recoded(Supplier<Blocks> recipe) implements Initializer {
    @Override
    public Tensor load(TensorType type) {
      return recipe.get().whole();
    }

    @Override
    public Blocks blocks(TensorType type) {
      return recipe.get();
    }
  }

  /** All zeros or all ones. */
  record Filled(boolean ones) implements Initializer {
    @Override
    public Tensor load(TensorType type) {
      return filled(type.element(), type.sizes());
    }

    @Override
    public Blocks blocks(TensorType type) {
      return new Blocks(type, box -> filled(type.element(), box.shape()));
    }

    private Tensor filled(ElementType element, long[] shape) {
      Tensor tensor = Tensor.zeros(element, shape);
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
      double limit = limit(type.sizes());
      return new RandomTensors(seed).uniform(-limit, limit, type.sizes());
    }

    @Override
    public Blocks blocks(TensorType type) {
      double limit = limit(type.sizes());
      return Blocks.ofRanges(
          type,
          (start, count) -> RandomTensors.afterUniform(seed, start).uniform(-limit, limit, count));
    }

    private static double limit(long[] shape) {
      double outputs = shape.length > 0 ? (double) shape[0] : 1;
      double inputs = shape.length > 1 ? (double) shape[1] : outputs;
      double fans = inputs + outputs;
      for (int axis = 2; axis < shape.length; axis++) {
        fans *= (double) shape[axis];
      }
      return Math.sqrt(6 / fans);
    }
  }

  /** A {@code .npy} file, with its {@code path} as the text gives it. */
  record NpyFile(SourceFile file, String path) implements Initializer {
    @Override
    public Tensor load(TensorType type) {
      Tensor tensor = NpyFormat.asWanted(Npy.readExact(file.path()), type.element());
      file.verify();
      if (!TensorType.of(tensor).equals(type)) {
        throw new IngotException(file.path() + ": expected " + type + ", but it holds " + tensor);
      }
      return tensor;
    }

    @Override
    public Blocks blocks(TensorType type) {
      OptionalLong offset = NpyFormat.plainOffset(file.path(), type.element(), type.sizes());
      return offset.isPresent()
          ? Blocks.inFile(type, file, offset.getAsLong())
          : Blocks.of(load(type));
    }
  }

  /** The bytes at {@code offset} in a weights file, named as for {@link NpyFile}. */
  record Stored(SourceFile file, String path, long offset) implements Initializer {
    @Override
    public Tensor load(TensorType type) {
      Tensor tensor = WeightFormat.map(file.path(), offset, type.element(), type.sizes());
      file.verify();
      return tensor;
    }

    @Override
    public Blocks blocks(TensorType type) {
      WeightFormat.check(file.path(), offset, type.byteCount());
      return Blocks.inFile(type, file, offset);
    }
  }
}
