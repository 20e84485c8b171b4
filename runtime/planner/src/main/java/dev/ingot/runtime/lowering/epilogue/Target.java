package dev.ingot.runtime.lowering.epilogue;

import dev.ingot.runtime.layout.Layout;
import dev.ingot.runtime.layout.MemoryFormat;
import dev.ingot.runtime.lowering.emit.StepEmitter;
import dev.ingot.runtime.primitive.Descriptor;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.shape.Dims;
import java.util.Optional;

/**
 * The dense result of a primitive, as the program sees it and as the primitive does. Post-ops are
 * fast with an operand of one element, of the result's shape, or of one element for each channel.
 *
 * @param described the same memory under the primitive's own axes
 * @param channels the shape, in the program's axes, of an operand with an element for each channel
 * @param channelAxis the axis of {@code described} that holds the channels
 */
public record Target(Layout layout, Layout described, Dims channels, int channelAxis) {
  /** A result that the primitive sees as it is. */
  public static Target direct(Layout layout, int channelAxis) {
    return new Target(
        layout,
        layout,
        Dims.filled(layout.rank(), 1).with(channelAxis, layout.shape().get(channelAxis)),
        channelAxis);
  }

  /** A result that the primitive sees as a matrix, whose rows lie along the innermost axis. */
  public static Target rows(Layout layout, int innermost) {
    long width = layout.shape().get(innermost);
    return new Target(
        layout,
        Layout.rowMajor(layout.type(), Dims.of(layout.count() / width, width)),
        direct(layout, innermost).channels,
        1);
  }

  /** A result whose channels, as the primitive sees them, mean nothing to the program. */
  public static Target opaque(Layout layout, Layout described) {
    return new Target(layout, described, Dims.filled(layout.rank(), 1), 1);
  }

  /** Returns {@code other} as the operand of a post-op, if it has one of the fast shapes. */
  Optional<Argument> postOpOperand(StepEmitter emitter, StepOperand other) {
    Dims ones = Dims.filled(described.rank(), 1);
    MemoryFormat format = layout.format();
    if (other.count() == 1 || other.shape().equals(channels)) {
      Layout vector = Layout.rowMajor(other.type(), ones.with(channelAxis, other.count()));
      return Optional.of(
          new Argument(
              Descriptor.of(vector),
              () -> emitter.layouts().arranged(other, MemoryFormat.ordered(format.order()))));
    }
    return other.shape().equals(layout.shape())
        ? Optional.of(
            new Argument(
                Descriptor.of(described.with(other.type())),
                () -> emitter.layouts().arranged(other, format)))
        : Optional.empty();
  }
}
