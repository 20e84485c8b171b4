package dev.ingot.runtime.jit.conv;

import dev.ingot.runtime.isa.Place.Register;
import dev.ingot.runtime.jit.Code;
import dev.ingot.runtime.jit.JitKernel;
import dev.ingot.runtime.jit.KernelSize;
import dev.ingot.runtime.jit.StrideSizes;
import dev.ingot.runtime.jit.Strides;
import dev.ingot.runtime.jit.Taps;
import dev.ingot.runtime.jit.TileRegister;
import dev.ingot.runtime.jit.gemm.TileSums;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Computes by the direct method those tiles of a run that the {@link WinogradGuard} has rejected.
 * Each pixel's sums replace the products at the pair of points with the same position. The count is
 * the number of tiles. The addresses are the products', the weights' and the start of each line
 * under the tiles, frame by frame.
 *
 * @param frames under the window, which is 1 in two dimensions
 * @param depth the channels of the source
 * @param taps which pixels under a tile are not padding
 * @param products as for {@link WinogradResult}
 */
public record WinogradRedo(
    Winograd form,
    int frames,
    long depth,
    long columns,
    Taps taps,
    long pixelBytes,
    Strides products)
    implements JitKernel {
  /** The vectors in a row of a panel of the weights, each of which is one slab. */
  public static final int PANEL_VECTORS = 2;

  // TileSums leaves these alone, as it is given no size arguments.
  private static final Register PRODUCTS = Register.R11;
  private static final Register PANEL = Register.R12;
  private static final Register FIRST_LINE = Register.R13;
  private static final Register LINES_LEFT = Register.R14;
  private static final Register PANELS_LEFT = Register.R4;

  @Override
  public void emit(Code code) {
    code.clear(TileSums.TILE_OFFSET);
    code.repeat(
        code.count(),
        () -> {
          code.load(PRODUCTS, code.address(0));
          code.scalar().loadInt(Register.R0, PRODUCTS.at(form.verdictIn(products)));
          code.branch(
              Register.R0,
              () -> IntStream.range(0, form.frames()).forEach(frame -> tile(code, frame)),
              () -> {});
          code.add(code.address(0), products.row());
          code.add(TileSums.TILE_OFFSET, form.pitch() * pixelBytes);
        });
  }

  private void tile(Code code, int resultFrame) {
    int width = PANEL_VECTORS * code.isa().lanes();
    code.load(PRODUCTS, code.address(0));
    code.add(PRODUCTS, resultFrame * products.line() * form.points() * form.points());
    code.load(PANEL, code.address(1));
    code.repeat(columns / width, PANELS_LEFT, () -> panel(code, resultFrame, width));
    if (columns % width > 0) {
      panel(code, resultFrame, (int) code.isa().vectors(columns % width) * code.isa().lanes());
    }
  }

  private void panel(Code code, int resultFrame, int width) {
    long rowBytes = (long) width * Float.BYTES;
    long frameBytes = (long) form.window() * form.window() * depth * rowBytes;
    Strides sums = new Strides(form.points() * products.line(), products.line(), Float.BYTES);
    TileSums window =
        new TileSums(
            form.tile(),
            width,
            form.window(),
            new Taps(form.window(), form.stride(), 1, taps.first(), taps.end()),
            TileSums.Depth.fixed(depth),
            new StrideSizes(
                KernelSize.ZERO, KernelSize.fixed(pixelBytes), KernelSize.fixed(Float.BYTES)),
            rowBytes,
            TileSums.Prefetch.NONE,
            null);
    List<TileRegister> cells = TileRegister.block(code.isa(), 1, form.tile(), width);
    code.scalar().loadAddress(FIRST_LINE, code.address(2 + resultFrame * form.points()));
    code.repeat(
        form.tile(),
        LINES_LEFT,
        () -> {
          cells.forEach(cell -> code.fill(cell.register(), 0));
          for (long frame = 0; frame < frames; frame++) {
            window.emit(code, PANEL, FIRST_LINE.at(frame * form.points() * Long.BYTES));
            code.add(PANEL, frameBytes);
          }
          code.add(PANEL, -frames * frameBytes);
          cells.forEach(cell -> code.store(PRODUCTS.at(cell.offset(sums)), cell.register()));
          code.add(PRODUCTS, sums.line());
          code.add(FIRST_LINE, (long) form.stride() * Long.BYTES);
        });
    code.add(PRODUCTS, sums.offset(-form.tile(), 0, width));
    code.add(PANEL, frames * frameBytes);
  }
}
