package dev.ingot.codegen.cuda;

import dev.ingot.ir.list.Lists;
import dev.ingot.ir.op.Window;
import dev.ingot.ir.type.Dim;
import java.util.ArrayList;
import java.util.List;

/**
 * Writes how a convolution addresses its image as the left operand of a matmul.
 *
 * @param x the image, as {@code [n, spatial..., group, channel]}
 * @param row the position in the result, as {@code [n, spatial...]}
 * @param tap the step of the sum, as {@code [taps..., channel]}
 */
record ImageRows(
    KernelStruct k, View x, Window window, List<Coordinate> row, List<Coordinate> tap) {

  /** An address is the sum of one part for the row and one for the tap. */
  void write() {
    int rank = window.rank();
    View rows = x.picked(Lists.range(0, rank + 2));
    View taps = x.picked(Lists.concat(Lists.range(1, rank + 1), List.of(rank + 2)));
    taps = taps.at(Dim.ZERO);
    List<String> starts = new ArrayList<>();
    List<String> shifts = new ArrayList<>();
    List<String> checks = new ArrayList<>(List.of("present"));
    for (int axis = 0; axis < rank; axis++) {
      Dim pad = window.pads().get(axis);
      int stride = window.strides().get(axis);
      int dilation = window.dilations().get(axis);
      rows = rows.sliced(axis + 1, Dim.ZERO.minus(pad), row.get(axis + 1).size(), stride);
      taps = taps.sliced(axis, Dim.ZERO, window.kernel().get(axis), dilation);
      if (window.isPadded(axis)) {
        checks.add(
            k.text(
                "within(row.along[$] + tap.along[$], $)",
                starts.size(),
                starts.size(),
                x.shape().get(axis + 1)));
        starts.add(k.text("$ * $ - $", row.get(axis + 1), stride, pad));
        shifts.add(k.text("$ * $", tap.get(axis), dilation));
      }
    }
    places(
        k.offset(rows, Lists.concat(row, List.of(Coordinate.of("batch")))),
        starts,
        k.offset(taps, tap),
        shifts);
    left(checks);
  }

  /** Writes the methods for rows and taps, and opens the one that joins them. */
  private void places(
      String rowOffset, List<String> starts, String tapOffset, List<String> shifts) {
    k.line(
        "INLINE Place row(int batch, int m) const { return {$, {$}}; }",
        rowOffset,
        String.join(", ", starts));
    k.line(
        "INLINE Place tap(int batch, int k) const { return {$, {$}}; }",
        tapOffset,
        String.join(", ", shifts));
    k.line("INLINE const $* left(Place row, Place tap, bool& present) const {", x.storedType());
  }

  private void left(List<String> checks) {
    if (checks.size() == 1) {
      k.line("return $ + (row.offset + tap.offset);", k.pointer(x));
    } else {
      k.line("present = $;", String.join(" && ", checks));
      k.line("return $ + (present ? row.offset + tap.offset : 0);", k.pointer(x));
    }
    k.line("}");
  }
}
