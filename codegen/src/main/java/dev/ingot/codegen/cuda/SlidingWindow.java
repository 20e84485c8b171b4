package dev.ingot.codegen.cuda;

import dev.ingot.ir.op.Attributes;
import dev.ingot.ir.op.Call;
import dev.ingot.ir.type.Dim;
import java.util.Collections;
import java.util.List;

/** How a convolution or a pooling slides over the spatial axes, with all defaults filled in. */
record SlidingWindow(
    List<Dim> taps, List<Integer> strides, List<Integer> dilations, List<Dim> pads) {
  static SlidingWindow of(Call call, List<Dim> taps) {
    int rank = taps.size();
    return new SlidingWindow(
        taps,
        orElse(call.get(Attributes.STRIDES), rank, 1),
        orElse(call.get(Attributes.DILATIONS), rank, 1),
        orElse(call.get(Attributes.PADS), 2 * rank, Dim.ZERO));
  }

  static <T> List<T> orElse(List<T> items, int length, T usual) {
    return items.isEmpty() ? Collections.nCopies(length, usual) : items;
  }

  int rank() {
    return taps.size();
  }

  /** Tells whether a tap can fall outside the image along {@code axis}. */
  boolean isPadded(int axis) {
    return !pads.get(axis).is(0) || !pads.get(axis + rank()).is(0);
  }
}
