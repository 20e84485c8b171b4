package dev.ingot.runtime.lowering.epilogue;

import dev.ingot.ir.view.Permutation;
import dev.ingot.runtime.layout.Layout;
import dev.ingot.runtime.layout.MemoryFormat;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.tensor.ElementType;
import java.util.Optional;

/**
 * A binary operation under the few axes with which oneDNN has fast code for its broadcast.
 *
 * @param other the layout under which the primitive sees the smaller operand
 */
record BroadcastAxes(Target target, Layout other) {
  /** Merges the neighbours in memory that an operand of {@code otherShape} has or lacks alike. */
  static Optional<BroadcastAxes> of(Layout layout, Dims otherShape) {
    ElementType type = layout.type();
    if (layout.isBlocked()) {
      MemoryFormat format =
          otherShape.product() == 1 ? MemoryFormat.rowMajor(layout.rank()) : layout.format();
      return Optional.of(new BroadcastAxes(Target.direct(layout, 1), format.of(type, otherShape)));
    }
    // A letter for each merged axis: H if the operand has it, and R if it repeats along it.
    StringBuilder pattern = new StringBuilder();
    long[] sizes = new long[layout.rank()];
    Permutation order = layout.format().order();
    for (int position = 0; position < layout.rank(); position++) {
      long size = layout.shape().get(order.get(position));
      char letter = otherShape.get(order.get(position)) == size ? 'H' : 'R';
      if (size > 1) {
        if (pattern.isEmpty() || pattern.charAt(pattern.length() - 1) != letter) {
          sizes[pattern.length()] = 1;
          pattern.append(letter);
        }
        sizes[pattern.length() - 1] *= size;
      }
    }
    return switch (pattern.toString()) {
      case "", "H", "R" ->
          Optional.of(
              new BroadcastAxes(
                  Target.opaque(layout, Layout.rowMajor(type, Dims.of(1, layout.count()))),
                  Layout.rowMajor(type, Dims.of(1, otherShape.product()))));
      case "RH" -> Optional.of(perChannel(layout, otherShape, Dims.of(sizes[0], sizes[1])));
      case "HR" -> Optional.of(perChannel(layout, otherShape, Dims.of(1, sizes[0], sizes[1])));
      case "RHR" ->
          Optional.of(perChannel(layout, otherShape, Dims.of(sizes[0], sizes[1], sizes[2])));
      case "HRH" -> {
        MemoryFormat format = MemoryFormat.channelsLast(3);
        Dims merged = Dims.of(sizes[0], sizes[2], sizes[1]);
        yield Optional.of(
            new BroadcastAxes(
                Target.opaque(layout, format.of(type, merged)),
                format.of(type, merged.with(2, 1))));
      }
      default -> Optional.empty();
    };
  }

  /** Returns the format in which the smaller operand must lie. */
  MemoryFormat otherFormat() {
    return other.isBlocked()
        ? other.format()
        : MemoryFormat.ordered(target.layout().format().order());
  }

  private static BroadcastAxes perChannel(Layout layout, Dims channels, Dims merged) {
    return new BroadcastAxes(
        new Target(layout, Layout.rowMajor(layout.type(), merged), channels, 1),
        Layout.rowMajor(layout.type(), Dims.filled(merged.rank(), 1).with(1, merged.get(1))));
  }
}
