package dev.ingot.runtime.jit.conv;

import dev.ingot.runtime.isa.Place.Memory;
import dev.ingot.runtime.isa.Place.Register;
import dev.ingot.runtime.isa.Place.Vector;
import dev.ingot.runtime.jit.Code;
import dev.ingot.runtime.jit.Columns;
import dev.ingot.runtime.jit.JitKernel;
import dev.ingot.runtime.jit.Strides;
import dev.ingot.runtime.jit.Taps;
import java.util.stream.IntStream;

/**
 * Transforms the data under a run of tiles along a line. The count is the number of tiles. The
 * addresses are the result's, the first verdict's, that of the guard's weight for each channel, and
 * the start of each line under the tiles, frame by frame.
 *
 * @param frames under the tiles of a 3-D convolution. In the result, their channels follow each
 *     other, unless the form transforms along the frames too.
 * @param taps which pixels under a tile are not padding
 * @param result with a line for each pair of points and a row, of whole vectors, for each tile
 * @param verdictBytes between the verdicts on two tiles
 */
public record WinogradData(
    Winograd form,
    int frames,
    long columns,
    Taps taps,
    long pixelBytes,
    Strides result,
    WinogradGuard guard,
    long verdictBytes)
    implements JitKernel {
  private static final Register SOURCE = Register.R5;
  private static final Register RESULT = Register.R6;
  private static final Register OFFSET = Register.R3;
  private static final Register VERDICT = Register.R7;
  private static final Register CHANNEL_WEIGHTS = Register.R8;

  @Override
  public void emit(Code code) {
    code.load(RESULT, code.address(0));
    code.load(VERDICT, code.address(1));
    code.load(CHANNEL_WEIGHTS, code.address(2));
    code.clear(OFFSET);
    code.repeat(
        code.count(),
        () -> {
          guard.begin(code);
          HeldConstants factors = form.holdDataFactors(code);
          for (int frame = 0; frame < frames; frame++) {
            transform(code, factors, frame);
          }
          guard.finish(code, VERDICT.at(0));
          code.add(VERDICT, verdictBytes);
          code.add(OFFSET, form.pitch() * pixelBytes);
          code.add(RESULT, result.row());
        });
  }

  private void transform(Code code, HeldConstants factors, int frame) {
    Columns.fixed(columns, code.isa().lanes())
        .sweep(
            code,
            lanes -> tile(code, factors, frame, lanes),
            moved -> {
              code.add(OFFSET, moved.times(Float.BYTES));
              code.add(RESULT, moved.times(Float.BYTES));
              code.add(CHANNEL_WEIGHTS, moved.times(Float.BYTES));
            });
  }

  private void tile(Code code, HeldConstants factors, int frame, int lanes) {
    int points = form.points();
    boolean mixesFrames = form.frames() > 1;
    long channels = mixesFrames ? 0 : frame * columns * Float.BYTES;
    long start = mixesFrames ? frame * result.line() * points * points : channels;
    for (int i = 0; i < points; i++) {
      int line = i;
      IntStream.range(0, points).forEach(pixel -> code.fill(new Vector(pixel), 0));
      code.withLine(SOURCE, lineStart(code, frame, line), OFFSET, () -> loadLine(code));
      guard.add(code, frame, line, CHANNEL_WEIGHTS.at(channels), lanes);
      if (mixesFrames) {
        Memory partner = lineStart(code, WinogradFrames.partner(frame), line);
        code.withLine(SOURCE, partner, OFFSET, () -> combineLine(code, frame));
      }
      form.transformData(
          code, factors, (value, across) -> code.store(code.spill(line * points + across), value));
    }
    for (int i = 0; i < points; i++) {
      int across = i;
      for (int line = 0; line < points; line++) {
        code.load(new Vector(line), code.spill(line * points + across));
      }
      form.transformData(
          code,
          factors,
          (value, down) ->
              code.store(RESULT.at(start + (down * points + across) * result.line()), value));
    }
  }

  private Memory lineStart(Code code, int frame, int line) {
    return code.address(3 + frame * form.points() + line);
  }

  private void combineLine(Code code, int frame) {
    for (int pixel = taps.first(); pixel < taps.end(); pixel++) {
      Vector value = new Vector(pixel);
      code.emit(WinogradFrames.combination(frame), value, value, SOURCE.at(pixel * pixelBytes));
    }
  }

  /** Loads a line of a tile, and asks for what the next tile adds to it. */
  private void loadLine(Code code) {
    for (int pixel = 0; pixel < form.points(); pixel++) {
      if (taps.covers(pixel)) {
        code.load(new Vector(pixel), SOURCE.at(pixel * pixelBytes));
      }
      if (pixel < form.pitch()) {
        code.scalar().prefetchToL2(SOURCE.at((pixel + form.points()) * pixelBytes));
      }
    }
  }
}
