package dev.ingot.codegen.cuda;

import dev.ingot.ir.op.Window;
import dev.ingot.ir.type.Dim;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;

/**
 * Writes how a transposed convolution addresses its operands. The positions of its result that are
 * equal modulo the stride meet the same taps, and only those. So each such phase of each group is a
 * matmul of the batch, with a depth of its own.
 */
final class TransposedRows {
  private final KernelStruct k;
  private final View x;
  private final View w;
  private final Window window;
  private final List<Dim> result;

  /** The sizes {@code [groups, strides...]} of the batch. */
  private final List<Dim> phases = new ArrayList<>();

  /** The sizes {@code [n, spatial...]} of the rows of one phase. */
  private final List<Dim> positions = new ArrayList<>();

  /**
   * Takes the operands and the shape of the result.
   *
   * @param x the image, as {@code [n, spatial..., group, channel]}
   * @param w the weights, as {@code [group, output, taps..., channel]}
   */
  TransposedRows(KernelStruct k, View x, View w, Window window, List<Dim> result) {
    this.k = k;
    this.x = x;
    this.w = w;
    this.window = window;
    this.result = result;
    phases.add(w.shape().get(0));
    positions.add(result.get(0));
    for (int axis = 0; axis < window.rank(); axis++) {
      int stride = window.strides().get(axis);
      phases.add(Dim.of(stride));
      positions.add(result.get(axis + 2).plus(stride - 1L).floorDiv(stride));
    }
  }

  Dim batch() {
    return Dim.product(phases);
  }

  Dim rows() {
    return Dim.product(positions);
  }

  /** Returns the depth of the phase that has the most taps. */
  Dim greatestDepth() {
    Dim depth = channels();
    for (int axis = 0; axis < window.rank(); axis++) {
      depth = depth.times(window.kernel().get(axis).plus(step(axis) - 1L).floorDiv(step(axis)));
    }
    return depth;
  }

  Coordinate group() {
    return Coordinate.split("batch", phases).get(0);
  }

  /** Writes the methods that {@code matmul.cuh} lists, but for {@code right} and {@code finish}. */
  void write() {
    List<Coordinate> phase = Coordinate.split("batch", phases);
    List<Coordinate> row = Coordinate.split("m", positions);
    List<String> starts = new ArrayList<>();
    StringBuilder depth = new StringBuilder(k.text("$", channels()));
    for (int axis = 0; axis < window.rank(); axis++) {
      k.line(
          "INLINE PhaseTaps taps$(int batch) const { return PhaseTaps($, $, $, $, $, $); }",
          axis,
          phase.get(axis + 1),
          window.pads().get(axis),
          window.kernel().get(axis),
          window.strides().get(axis),
          window.dilations().get(axis),
          step(axis));
      starts.add(k.text("$ + taps$(batch).source", row.get(axis + 1), axis));
      depth.append(k.text(" * taps$(batch).count", axis));
    }
    k.line("INLINE int depth(int batch) const { return $; }", depth);
    k.line(
        "INLINE Place row(int batch, int m) const { return {$, {$}}; }",
        k.offset(x.picked(List.of(0, window.rank() + 1)), List.of(row.get(0), group())),
        String.join(", ", starts));
    writeTap();
    writeLeft();
    writeRightStep();
  }

  /** Skips a row that lies past the result, and returns its position as {@code [n, spatial...]}. */
  List<Coordinate> locateRow() {
    List<Coordinate> phase = Coordinate.split("batch", phases);
    List<Coordinate> at = new ArrayList<>(Coordinate.split("m", positions));
    for (int axis = 1; axis < at.size(); axis++) {
      String position = k.let("$ * $ + $", at.get(axis), phases.get(axis), phase.get(axis));
      k.line("if ($ >= $) return;", position, result.get(axis + 1));
      at.set(axis, Coordinate.of(position));
    }
    return at;
  }

  private void writeTap() {
    k.line("INLINE Place tap(int batch, int k) const {");
    List<String> taps = splitStep();
    List<String> shifts = new ArrayList<>();
    for (int axis = 0; axis < window.rank(); axis++) {
      shifts.add(k.text("$ * -$", taps.get(axis), window.dilations().get(axis) / common(axis)));
    }
    k.line("return {$, {$}};", channel(), String.join(", ", shifts));
    k.line("}");
  }

  private void writeLeft() {
    k.line("INLINE const $* left(Place row, Place tap, bool& present) const {", x.storedType());
    StringBuilder offset = new StringBuilder("row.offset + tap.offset");
    for (int axis = 0; axis < window.rank(); axis++) {
      String source = k.let("row.along[$] + tap.along[$]", axis, axis);
      k.line("present = present && within($, $);", source, x.shape().get(axis + 1));
      offset.append(k.text(" + $ * $", source, x.strides().get(axis + 1)));
    }
    k.line("return $ + (present ? $ : 0);", k.pointer(x), offset);
    k.line("}");
  }

  private void writeRightStep() {
    k.line("INLINE int right_step(int batch, int k) const {");
    List<String> taps = splitStep();
    StringBuilder offset = new StringBuilder(channel());
    for (int axis = 0; axis < window.rank(); axis++) {
      offset.append(
          k.text(
              " + (taps$(batch).first + $ * $) * $",
              axis,
              taps.get(axis),
              step(axis),
              w.strides().get(axis + 2)));
    }
    k.line("return $;", offset);
    k.line("}");
  }

  /**
   * Takes the step {@code k} apart, and returns which of its phase's taps it is along each axis.
   */
  private List<String> splitStep() {
    List<String> taps = new ArrayList<>();
    String rest = k.text("unsigned(k) / $", channels().max(Dim.ONE));
    for (int axis = window.rank() - 1; axis > 0; axis--) {
      taps.add(0, k.let("int($ % taps$(batch).count)", rest, axis));
      rest = k.let("$ / taps$(batch).count", rest, axis);
    }
    taps.add(0, k.let("int($)", rest));
    return taps;
  }

  private String channel() {
    return k.text("int(unsigned(k) % $)", channels().max(Dim.ONE));
  }

  private Dim channels() {
    return w.shape().get(w.rank() - 1);
  }

  /** Returns how far apart the taps of one phase are. */
  private int step(int axis) {
    return window.strides().get(axis) / common(axis);
  }

  private int common(int axis) {
    return BigInteger.valueOf(window.strides().get(axis))
        .gcd(BigInteger.valueOf(window.dilations().get(axis)))
        .intValue();
  }
}
