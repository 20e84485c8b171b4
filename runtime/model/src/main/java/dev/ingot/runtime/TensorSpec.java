package dev.ingot.runtime;

import dev.ingot.tensor.ElementType;
import java.util.List;

/** The name and the type of a model's input or output. It prints as {@code x: f32[n, 64]}. */
public record TensorSpec(String name, ElementType elementType, List<Axis> axes) {
  public TensorSpec {
    axes = List.copyOf(axes);
  }

  /** Describes a tensor, as in {@code of("x", F32, Axis.named("n"), Axis.fixed(64))}. */
  public static TensorSpec of(String name, ElementType elementType, Axis... axes) {
    return new TensorSpec(name, elementType, List.of(axes));
  }

  /** Returns the type alone, such as {@code f32[n, 64]}. */
  public String type() {
    return elementType.toString() + axes;
  }

  @Override
  public String toString() {
    return name + ": " + type();
  }
}
