package dev.ingot.runtime.jit.conv;

import dev.ingot.runtime.isa.Isa;
import dev.ingot.runtime.isa.Place.Register;
import dev.ingot.runtime.isa.Place.Vector;
import dev.ingot.runtime.isa.VectorOp;
import dev.ingot.runtime.jit.Code;
import dev.ingot.runtime.jit.Columns;
import dev.ingot.runtime.jit.Epilogue;
import dev.ingot.runtime.jit.EpilogueCode;
import dev.ingot.runtime.jit.Fold;
import dev.ingot.runtime.jit.JitKernel;
import dev.ingot.runtime.jit.KernelSize;
import dev.ingot.runtime.jit.SizeArguments;
import dev.ingot.runtime.jit.SizedJitKernel;
import dev.ingot.runtime.jit.Taps;
import dev.ingot.runtime.jit.TileRegister;
import java.util.List;

/**
 * Slides a window over each channel by itself: a depthwise convolution or a pooling. A tile is a
 * few pixels of one or two lines, whose windows share their loads. The count is the number of
 * tiles, which follow each other along the line.
 *
 * <p>Its own addresses are the weights, as vectors by channel, line and tap, and then the start of
 * each line under the tile's windows.
 *
 * @param height the lines of one window
 * @param descent the lines from the window of one line of the result to that of the next
 * @param pixelBytes the stride between the source's pixels
 */
public record Stencil(
    Kind kind,
    int lines,
    int rows,
    long columns,
    int height,
    int descent,
    Taps taps,
    long pixelBytes,
    EpilogueCode epilogue)
    implements JitKernel {
  private static final Register SOURCE = Register.R5;
  private static final Register WEIGHTS = Register.R2;
  private static final Register OFFSET = Register.R3;

  /** What becomes of the elements under a window. */
  public enum Kind {
    WEIGHTED_SUM,
    SUM,
    MAX
  }

  public static SizedJitKernel of(
      Kind kind,
      int lines,
      int rows,
      long columns,
      int height,
      int descent,
      Taps taps,
      long pixelBytes,
      Epilogue epilogue) {
    SizeArguments sizes = new SizeArguments();
    EpilogueCode code = EpilogueCode.ofImages(sizes, epilogue);
    return sizes.to(
        new Stencil(kind, lines, rows, columns, height, descent, taps, pixelBytes, code));
  }

  /** Returns the most pixels in each of a tile's {@code lines}, which may be none. */
  public static int maxRows(Isa isa, Kind kind, int lines, int taps) {
    int weights = kind == Kind.WEIGHTED_SUM ? lines * taps : 0;
    return Math.min(8, (isa.registers() - Math.max(Code.TEMPORARIES, weights + 1)) / lines);
  }

  @Override
  public void emit(Code code) {
    int lanes = code.isa().lanes();
    long weightsPerColumn = (long) height * taps.count() * Float.BYTES;
    code.load(WEIGHTS, epilogue.addressAfter(code, 0));
    code.clear(OFFSET);
    code.repeat(
        code.count(),
        () -> {
          Columns.fixed(columns, lanes)
              .sweep(
                  code,
                  count -> tile(code, TileRegister.block(code.isa(), lines, rows, count)),
                  moved -> {
                    code.add(OFFSET, moved.times(Float.BYTES));
                    code.add(WEIGHTS, moved.times(weightsPerColumn));
                    epilogue.advance(code, KernelSize.ZERO, KernelSize.ZERO, moved);
                  });
          code.add(OFFSET, (long) rows * taps.stride() * pixelBytes);
          epilogue.advance(code, KernelSize.ZERO, KernelSize.fixed(rows), KernelSize.ZERO);
        });
  }

  private void tile(Code code, List<TileRegister> cells) {
    if (kind == Kind.MAX) {
      cells.forEach(cell -> Fold.MAX.begin(code, cell.register()));
    } else {
      epilogue.beginSums(code, cells);
    }
    for (int i = 0; i < (lines - 1) * descent + height; i++) {
      int line = i;
      code.withLine(
          SOURCE, epilogue.addressAfter(code, 1 + line), OFFSET, () -> readLine(code, cells, line));
    }
    if (kind == Kind.MAX) {
      epilogue.finish(code, cells);
    } else {
      epilogue.finishSums(code, cells);
    }
  }

  /** Loads each pixel of a line once, and gives it to all cells whose windows cover it. */
  private void readLine(Code code, List<TileRegister> cells, int line) {
    for (int reader = 0; reader < lines && kind == Kind.WEIGHTED_SUM; reader++) {
      for (int tap = 0; tap < taps.count() && reads(reader, line); tap++) {
        long index = (long) (line - reader * descent) * taps.count() + tap;
        code.load(weight(code, reader, tap), WEIGHTS.at(index * code.isa().vectorBytes()));
      }
    }
    // A maximum has no weights, and needs the mask.
    Vector value = code.temporary(kind == Kind.MAX ? 1 : 0);
    for (int pixel = taps.first(); pixel < taps.end(); pixel++) {
      boolean loaded = false;
      for (TileRegister cell : cells) {
        int distance = pixel - taps.pixel(cell.row(), 0);
        int tap = distance / taps.dilation();
        if (!reads(cell.line(), line)
            || distance < 0
            || distance % taps.dilation() != 0
            || tap >= taps.count()) {
          continue;
        }
        if (!loaded) {
          code.load(value, SOURCE.at(pixel * pixelBytes));
          if (kind == Kind.MAX) {
            code.vector().findNan(value);
          }
          loaded = true;
        }
        Vector total = cell.register();
        switch (kind) {
          case WEIGHTED_SUM ->
              code.emit(VectorOp.ADD_PRODUCT, total, value, weight(code, cell.line(), tap));
          case SUM -> code.emit(VectorOp.ADD, total, value, total);
          case MAX -> {
            code.emit(VectorOp.MAX, total, value, total);
            code.vector().spreadNan(total, value);
          }
        }
      }
    }
  }

  private boolean reads(int resultLine, int sourceLine) {
    return sourceLine >= resultLine * descent && sourceLine < resultLine * descent + height;
  }

  private Vector weight(Code code, int resultLine, int tap) {
    return code.temporary(1 + resultLine * taps.count() + tap);
  }
}
