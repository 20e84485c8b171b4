package dev.ingot.runtime.program;

import dev.ingot.runtime.shape.Dims;
import dev.ingot.tensor.ElementType;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The operations that assemble a tensor from positions which the shapes alone decide. */
public sealed interface Assembly extends Operation {
  /** See {@link Recorder#concat}. */
  record Concat(int axis, List<Value> operands) implements Assembly {
    @Override
    public ValueType resultType() {
      Operands.require(!operands.isEmpty(), "there is nothing to join");
      Value first = operands.get(0);
      Operands.requireAxis(first, axis);
      long total = 0;
      for (Value part : operands) {
        Operands.requireType(part, first.elementType());
        Operands.require(
            part.shape().with(axis, first.size(axis)).equals(first.shape()),
            "cannot join %s and %s along axis %s",
            first,
            part,
            axis);
        total += part.size(axis);
      }
      return first.type().with(first.shape().with(axis, total));
    }
  }

  /** See {@link Recorder#pad}. */
  record Pad(Value x, PadMode mode, @Nullable Value fill, Dims pads) implements Assembly {
    @Override
    public List<Value> operands() {
      return Operands.present(x, fill);
    }

    @Override
    public ValueType resultType() {
      Operands.require(
          pads.rank() == 2 * x.rank() && pads.stream().allMatch(pad -> pad >= 0),
          "cannot pad %s by %s",
          x,
          pads);
      if (fill != null) {
        Operands.requireType(fill, x.elementType());
        Operands.require(
            fill.shape().product() == 1, "expected one element to pad with, but got %s", fill);
      }
      Dims shape =
          Dims.generate(
              x.rank(), axis -> pads.get(axis) + x.size(axis) + pads.get(x.rank() + axis));
      Operands.require(
          mode == PadMode.CONSTANT || x.shape().product() > 0 || shape.product() == 0,
          "%s has no elements to pad with",
          x);
      return x.type().with(shape);
    }
  }

  /** See {@link Recorder#resize}. */
  record Resize(Value x, Resampling resampling, Dims shape) implements Assembly {
    @Override
    public List<Value> operands() {
      return List.of(x);
    }

    @Override
    public ValueType resultType() {
      Operands.requireType(x, ElementType.F32);
      Operands.require(
          shape.rank() == x.rank() && (x.shape().product() > 0 || shape.product() == 0),
          "cannot resize %s to %s",
          x,
          shape);
      List<Float> scales = resampling.scales();
      Operands.require(
          scales.isEmpty()
              || (scales.size() == x.rank() && scales.stream().allMatch(scale -> scale > 0)),
          "expected a positive scale for each axis of %s, but got %s",
          x,
          scales);
      List<Float> region = resampling.crop().region();
      Operands.require(
          region.isEmpty() || region.size() == 2 * x.rank(), "%s is no region of %s", region, x);
      return x.type().with(shape);
    }
  }

  /** See {@link Recorder#iota}. */
  record Iota(long count) implements Assembly {
    @Override
    public List<Value> operands() {
      return List.of();
    }

    @Override
    public ValueType resultType() {
      return new ValueType(ElementType.I64, Dims.of(count));
    }
  }
}
