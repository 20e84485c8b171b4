package dev.ingot.tensor;

import java.nio.Buffer;
import org.jetbrains.annotations.ApiStatus;

/**
 * Tensors whose elements only their owner can reach, so that they may lie in any layout and on any
 * device. They have a type and a shape, and their {@link Tensor#memory} is the owner.
 *
 * @hidden
 */
@ApiStatus.Internal
public final class OpaqueTensors {
  private OpaqueTensors() {}

  public static Tensor of(ElementType type, Object owner, long... shape) {
    return new Tensor(
        type, TypedBuffers.allocate(type, 0), Tensor.elementCount(shape), shape, owner, 0);
  }

  public static boolean isOpaque(Tensor tensor) {
    return !tensor.memory().getClass().isArray() && !(tensor.memory() instanceof Buffer);
  }
}
