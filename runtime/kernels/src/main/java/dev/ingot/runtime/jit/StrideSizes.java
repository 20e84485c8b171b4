package dev.ingot.runtime.jit;

import dev.ingot.runtime.isa.Place;

/** {@link Strides} as a JIT kernel knows them: each is part of its code, or an argument. */
public record StrideSizes(KernelSize line, KernelSize row, KernelSize column) {
  /** Tells whether the rows of two cells lie at one address. */
  boolean sameRow(TileRegister first, TileRegister second) {
    return (line.isZero() || first.line() == second.line())
        && (row.isZero() || first.row() == second.row());
  }

  /** Moves {@code pointer} by so many lines, rows and columns. */
  public void advance(
      Code code, Place pointer, KernelSize lines, KernelSize rows, KernelSize columns) {
    code.add(pointer, line.times(lines));
    code.add(pointer, row.times(rows));
    code.add(pointer, column.times(columns));
  }
}
