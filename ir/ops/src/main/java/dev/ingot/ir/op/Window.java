package dev.ingot.ir.op;

import dev.ingot.ir.list.Lists;
import dev.ingot.ir.type.Dim;
import dev.ingot.tensor.limit.Limits;
import java.util.ArrayList;
import java.util.List;

/** How a kernel slides over the spatial axes of {@code [batch, channels, spatial...]}. */
public record Window(
    List<Dim> kernel, List<Integer> strides, List<Integer> dilations, List<Dim> pads) {
  static final int MAX_RANK = 3;

  /** Reads and checks the window of a call. */
  static Window of(Inference in, List<Dim> kernel) {
    int rank = kernel.size();
    Window window =
        new Window(
            kernel,
            in.perAxis(Attributes.STRIDES, rank, 1),
            in.perAxis(Attributes.DILATIONS, rank, 1),
            in.perAxis(Attributes.PADS, 2 * rank, Dim.ZERO));
    in.expect(
        Lists.concat(window.strides, window.dilations).stream().allMatch(step -> step > 0),
        () -> "strides and dilations of at least 1");
    kernel.forEach(size -> in.expectAtLeast(size, Dim.ONE, () -> "a kernel that is not empty"));
    return window;
  }

  static Window of(Evaluation in, List<Dim> kernel) {
    return of(in.call(), kernel);
  }

  /** Reads the window of a well-typed call, with all defaults filled in. */
  public static Window of(OpCall call, List<Dim> kernel) {
    int rank = kernel.size();
    return new Window(
        kernel,
        Lists.orCopies(call.get(Attributes.STRIDES), rank, 1),
        Lists.orCopies(call.get(Attributes.DILATIONS), rank, 1),
        Lists.orCopies(call.get(Attributes.PADS), 2 * rank, Dim.ZERO));
  }

  public int rank() {
    return kernel.size();
  }

  /** Tells whether a tap can fall outside the image along {@code axis}. */
  public boolean isPadded(int axis) {
    return !pads.get(axis).is(0) || !pads.get(axis + rank()).is(0);
  }

  /** Returns the distance from the first tap to just past the last. */
  Dim extent(int axis) {
    return kernel.get(axis).plus(-1).times(dilations.get(axis)).plus(1);
  }

  /**
   * Returns the distance from the first tap at the first of some positions to just past the last.
   */
  Dim reach(int axis, Dim positions) {
    return positions.plus(-1).times(strides.get(axis)).plus(extent(axis));
  }

  Dim totalPad(int axis) {
    return pads.get(axis).plus(pads.get(axis + rank()));
  }

  /** Returns how many places the kernel takes along each spatial axis of the first operand. */
  List<Dim> positions(Inference in) {
    pads.forEach(pad -> in.expectAtLeast(pad, Dim.ZERO, () -> "no negative pad, but has " + pads));
    in.expect(
        pads.stream().noneMatch(pad -> pad.isConstant() && pad.value() > Limits.WINDOW_PAD),
        () -> "pads of at most " + Limits.WINDOW_PAD + ", but has " + pads);
    List<Dim> positions = new ArrayList<>();
    double pixels = 1;
    for (int axis = 0; axis < rank(); axis++) {
      Dim padded = in.type(0).size(axis + 2).plus(totalPad(axis));
      pixels *= padded.isConstant() ? (double) padded.value() : 1;
      in.expect(
          pixels <= Limits.ELEMENTS,
          () ->
              "a padded image of at most " + Limits.ELEMENTS + " pixels, but has the pads " + pads);
      Dim extent = extent(axis);
      in.expectAtLeast(
          padded,
          extent,
          () ->
              "a padded input no smaller than its window of " + extent + ", but " + in.operand(0));
      positions.add(padded.minus(extent).floorDiv(strides.get(axis)).plus(1));
    }
    return positions;
  }

  /**
   * For each tap of the kernel and each of its {@code positions}, returns the offset that the tap
   * covers in an image of shape {@code image}, or {@link Offsets#OUTSIDE}.
   */
  int[][] taps(long[] positions, long[] image) {
    long[] sizes = kernel.stream().mapToLong(Dim::value).toArray();
    int[][] taps = new int[Offsets.count(sizes, 0, rank())][];
    for (int tap = 0; tap < taps.length; tap++) {
      int[] shifts = new int[rank()];
      for (int axis = 0; axis < rank(); axis++) {
        long coordinate = tap / Offsets.stride(sizes, axis) % sizes[axis];
        shifts[axis] = (int) (coordinate * dilations.get(axis) - pads.get(axis).value());
      }
      taps[tap] =
          Offsets.sources(positions, image, (axis, i) -> i * strides.get(axis) + shifts[axis]);
    }
    return taps;
  }
}
