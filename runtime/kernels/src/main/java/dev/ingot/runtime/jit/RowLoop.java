package dev.ingot.runtime.jit;

import dev.ingot.runtime.isa.Place.Register;
import java.util.function.IntConsumer;

/**
 * The loops over the lines of a block, whose number is the kernel's count, and over the rows of
 * each line: some {@code tiles} of {@code tileRows}, and then the {@code rest}.
 */
public record RowLoop(KernelSize tiles, int tileRows, int rest) {
  /** Emits what moves a kernel's pointers by so many lines, rows and columns. */
  public interface Advance {
    void emit(Code code, KernelSize lines, KernelSize rows, KernelSize columns);
  }

  /** Returns the loops whose number of tiles is one of {@code sizes}. */
  public static RowLoop of(SizeArguments sizes, long rows, int tileRows) {
    return new RowLoop(sizes.pass(rows / tileRows), tileRows, (int) (rows % tileRows));
  }

  /** Emits {@code body} for the tiles and for the rest, given the number of rows. It changes R2. */
  public void sweep(Code code, IntConsumer body, Advance advance) {
    code.repeat(
        code.count(),
        () -> {
          code.repeat(
              tiles,
              Register.R2,
              () -> {
                body.accept(tileRows);
                advance.emit(code, KernelSize.ZERO, KernelSize.fixed(tileRows), KernelSize.ZERO);
              });
          if (rest > 0) {
            body.accept(rest);
          }
          advance.emit(code, KernelSize.fixed(1), tiles.times(-tileRows), KernelSize.ZERO);
        });
  }
}
