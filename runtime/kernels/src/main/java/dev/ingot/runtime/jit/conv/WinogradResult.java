package dev.ingot.runtime.jit.conv;

import dev.ingot.runtime.isa.Place;
import dev.ingot.runtime.isa.Place.Memory;
import dev.ingot.runtime.isa.Place.Register;
import dev.ingot.runtime.isa.Place.Vector;
import dev.ingot.runtime.jit.Code;
import dev.ingot.runtime.jit.Columns;
import dev.ingot.runtime.jit.Epilogue;
import dev.ingot.runtime.jit.EpilogueCode;
import dev.ingot.runtime.jit.JitKernel;
import dev.ingot.runtime.jit.KernelSize;
import dev.ingot.runtime.jit.SizeArguments;
import dev.ingot.runtime.jit.SizedJitKernel;
import dev.ingot.runtime.jit.Strides;
import dev.ingot.runtime.jit.TileRegister;
import java.util.stream.IntStream;

/**
 * Interpolates the products of a run of tiles along a line, and finishes the results. For a
 * rejected tile it takes the sums of {@link WinogradRedo} instead. The count is the number of
 * tiles, and its own address is the products'.
 *
 * @param frame of the tiles, which is 0 unless the form has two
 * @param lines how many of a tile's lines lie inside the result
 * @param rows how many of the pixels in each of them do
 * @param products with a line for each pair of points and a row for each tile
 */
public record WinogradResult(
    Winograd form,
    int frame,
    int lines,
    int rows,
    long columns,
    Strides products,
    EpilogueCode epilogue)
    implements JitKernel {
  private static final Register PRODUCTS = Register.R5;
  private static final Register REJECTED = Register.R3;

  public static SizedJitKernel of(
      Winograd form,
      int frame,
      int lines,
      int rows,
      long columns,
      Strides products,
      Epilogue epilogue) {
    SizeArguments sizes = new SizeArguments();
    EpilogueCode code = EpilogueCode.ofImages(sizes, epilogue);
    return sizes.to(new WinogradResult(form, frame, lines, rows, columns, products, code));
  }

  @Override
  public void emit(Code code) {
    HeldConstants factors = form.holdProductFactors(code);
    code.load(PRODUCTS, epilogue.addressAfter(code, 0));
    code.repeat(
        code.count(),
        () -> {
          code.scalar().loadInt(REJECTED, PRODUCTS.at(form.verdictIn(products)));
          Columns.fixed(columns, code.isa().lanes())
              .sweep(
                  code,
                  lanes -> tile(code, factors, lanes),
                  moved -> {
                    code.add(PRODUCTS, moved.times(Float.BYTES));
                    epilogue.advance(code, KernelSize.ZERO, KernelSize.ZERO, moved);
                  });
          code.add(PRODUCTS, products.row());
          epilogue.advance(code, KernelSize.ZERO, KernelSize.fixed(form.tile()), KernelSize.ZERO);
        });
  }

  private void tile(Code code, HeldConstants factors, int lanes) {
    code.branch(REJECTED, () -> {}, () -> interpolateDown(code, factors));
    for (int i = 0; i < lines; i++) {
      int line = i;
      code.branch(
          REJECTED,
          () ->
              IntStream.range(0, rows)
                  .forEach(row -> code.load(new Vector(row), product(frame, line, row))),
          () ->
              form.transformProducts(
                  code, factors, across -> code.spill(line * form.points() + across)));
      epilogue.finish(
          code,
          IntStream.range(0, rows)
              .mapToObj(row -> new TileRegister(new Vector(row), line, row, 0, lanes))
              .toList());
    }
  }

  private void interpolateDown(Code code, HeldConstants factors) {
    int points = form.points();
    for (int i = 0; i < points; i++) {
      int across = i;
      form.transformProducts(code, factors, down -> productOfFrame(code, down, across));
      for (int line = 0; line < lines; line++) {
        code.store(code.spill(line * points + across), new Vector(line));
      }
    }
  }

  /** Returns the products at a pair of points, after any interpolation along the frames. */
  private Place productOfFrame(Code code, int down, int across) {
    if (form.frames() == 1) {
      return product(0, down, across);
    }
    Vector sum = code.temporary(0);
    code.load(sum, product(frame, down, across));
    for (int point = frame + 1; point <= frame + 2; point++) {
      code.emit(WinogradFrames.interpolation(frame, point), sum, sum, product(point, down, across));
    }
    return sum;
  }

  private Memory product(int framePoint, int down, int across) {
    return PRODUCTS.at(
        ((framePoint * form.points() + down) * form.points() + across) * products.line());
  }
}
