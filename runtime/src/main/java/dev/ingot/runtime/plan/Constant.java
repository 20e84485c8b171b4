package dev.ingot.runtime.plan;

import dev.ingot.runtime.dnnl.Descriptor;
import dev.ingot.runtime.layout.Layout;
import dev.ingot.runtime.loops.Loop;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import java.util.List;

/** Memory whose contents are known before any call. It is named by how it is made. */
public sealed interface Constant extends Storage {
  /** Tells whether it comes from the weights, and is therefore the same in every plan. */
  boolean isShared();

  /** Bytes of the model's weights. */
  record Stored(long offset, long bytes) implements Constant {
    @Override
    public boolean isShared() {
      return true;
    }
  }

  /** Elements that belong to one plan. */
  record Literal(Tensor elements) implements Constant {
    @Override
    public long bytes() {
      return elements.byteCount();
    }

    @Override
    public boolean isShared() {
      return false;
    }
  }

  /**
   * What a loop makes of other constants.
   *
   * @param loop a record, so that equal derivations are one constant
   */
  record Derived(Loop loop, Layout layout, List<Operand> operands) implements Constant {
    @Override
    public long bytes() {
      return layout.bytes();
    }

    @Override
    public boolean isShared() {
      return operands.get(0).storage() instanceof Constant source && source.isShared();
    }
  }

  /** Weights as generated routines rearrange them. */
  record Packed(Operand source, Recipe recipe) implements Constant {
    @Override
    public long bytes() {
      return recipe.floats() * Float.BYTES;
    }

    @Override
    public boolean isShared() {
      return source.storage() instanceof Constant constant && constant.isShared();
    }

    /** Returns it as a vector. */
    public Operand floats() {
      return new Operand(this, Layout.rowMajor(ElementType.F32, Dims.of(recipe.floats())));
    }
  }

  /** A constant in a layout that oneDNN writes. */
  record Reordered(Operand source, Descriptor target, long bytes) implements Constant {
    @Override
    public boolean isShared() {
      return source.storage() instanceof Constant constant && constant.isShared();
    }
  }
}
