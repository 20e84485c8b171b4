package dev.ingot.runtime.schedule;

import dev.ingot.runtime.layout.Layout;
import dev.ingot.runtime.layout.MemoryFormat;
import dev.ingot.runtime.loops.Loop;
import dev.ingot.runtime.primitive.Descriptor;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.shape.SizeValues;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.TreeMap;

/** Memory whose contents are known before any call. It is named by how it is made. */
public sealed interface Constant extends Storage {
  /** Tells whether it comes from the weights, and is therefore the same in every plan. */
  default boolean isShared() {
    return weight().isPresent();
  }

  /** Returns the offset of the weight that it is made from, if it is made from one. */
  OptionalLong weight();

  private static OptionalLong weightOf(StepOperand source) {
    return source.storage() instanceof Constant constant ? constant.weight() : OptionalLong.empty();
  }

  /** Bytes of the model's weights. */
  record Stored(long offset, long bytes) implements Constant {

    @Override
    public OptionalLong weight() {
      return OptionalLong.of(offset);
    }
  }

  /** Some {@code elements} of the weight at {@code offset}, without the gaps between them. */
  record Excerpt(long offset, Layout elements) implements Constant {
    @Override
    public long bytes() {
      return elements.bytes();
    }

    @Override
    public OptionalLong weight() {
      return OptionalLong.of(offset);
    }
  }

  /** Elements that belong to one plan. */
  record Literal(Tensor elements) implements Constant {
    @Override
    public long bytes() {
      return elements.byteCount();
    }

    @Override
    public OptionalLong weight() {
      return OptionalLong.empty();
    }
  }

  /** Integers that depend on the sizes of a call. Such lists are equal only to themselves. */
  final class SizeList implements Constant {
    private final ElementType type;
    private final Dims values;

    SizeList(ElementType type, Dims values) {
      this.type = type;
      this.values = values;
    }

    /** Returns the elements in one call. */
    public Tensor elements(SizeValues sizes) {
      Tensor elements = Tensor.zeros(type, values.rank());
      for (int i = 0; i < values.rank(); i++) {
        long value = sizes.of(values.sym(i));
        if (type.isInteger()) {
          elements.setLong(i, value);
        } else {
          elements.setDouble(i, (double) value);
        }
      }
      return elements;
    }

    @Override
    public long bytes() {
      return (long) values.rank() * type.bytes();
    }

    @Override
    public OptionalLong weight() {
      return OptionalLong.empty();
    }
  }

  /**
   * What a loop makes of other constants.
   *
   * @param loop a record, so that equal derivations are one constant
   */
  record Derived(Loop loop, Layout layout, List<StepOperand> operands) implements Constant {
    public Derived {
      layout = layout.resolved(SizeValues.PINNED);
      operands = operands.stream().map(StepOperand::pinned).toList();
    }

    @Override
    public long bytes() {
      return layout.bytes();
    }

    @Override
    public OptionalLong weight() {
      return weightOf(operands.get(0));
    }
  }

  /** Weights as JIT kernels rearrange them. */
  record Packed(StepOperand source, PackingRecipe recipe) implements Constant {
    public Packed {
      source = source.pinned();
    }

    @Override
    public long bytes() {
      return recipe.floats() * Float.BYTES;
    }

    @Override
    public OptionalLong weight() {
      return weightOf(source);
    }

    /** Returns the work that makes it. */
    public JitWork work() {
      return recipe.work(source, floats());
    }

    /**
     * Cuts the packing of a stored weight into parts that each read about {@code sourceBytes} of
     * it, if its recipe and layout allow. The keys are where the parts begin in the result.
     */
    public Map<Long, Packed> parts(long sourceBytes) {
      Optional<PackingRecipe.ByRows> byRows = recipe.byRows();
      if (byRows.isEmpty()
          || !(source.storage() instanceof Stored stored)
          || !source.isWholeConstant()
          || !source.layout().is(MemoryFormat.rowMajor(source.rank()))) {
        return Map.of(0L, this);
      }
      long rowBytes = stored.bytes() / source.size(0);
      long unit = byRows.get().unit();
      long most = Math.max(1, sourceBytes / rowBytes / unit) * unit;
      Map<Long, Packed> parts = new TreeMap<>();
      for (long first = 0; first < source.size(0); first += most) {
        long rows = Math.min(most, source.size(0) - first);
        StepOperand some =
            new StepOperand(
                new Stored(stored.offset() + first * rowBytes, rows * rowBytes),
                Layout.rowMajor(source.type(), source.shape().with(0, rows)));
        parts.put(first * rowBytes, new Packed(some, byRows.get().part().apply(rows)));
      }
      return parts;
    }

    /** Returns it as a vector. */
    public StepOperand floats() {
      return new StepOperand(this, Layout.rowMajor(ElementType.F32, Dims.of(recipe.floats())));
    }
  }

  /** A constant in a layout that oneDNN writes. */
  record Reordered(StepOperand source, Descriptor target, long bytes) implements Constant {
    public Reordered {
      source = source.pinned();
    }

    @Override
    public OptionalLong weight() {
      return weightOf(source);
    }
  }
}
