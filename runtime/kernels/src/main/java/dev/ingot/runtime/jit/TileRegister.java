package dev.ingot.runtime.jit;

import dev.ingot.runtime.isa.Isa;
import dev.ingot.runtime.isa.Place.Vector;
import java.util.ArrayList;
import java.util.List;

/**
 * A register that holds part of a result.
 *
 * @param column of its first lane; all three positions count from where the pointers stand
 * @param lanes how many of its lanes lie inside the result
 */
public record TileRegister(Vector register, int line, int row, long column, int lanes) {
  /** Returns the cells of a block, in registers from 0 on, with the columns innermost. */
  public static List<TileRegister> block(Isa isa, int lines, int rows, int columns) {
    List<TileRegister> cells = new ArrayList<>();
    for (int line = 0; line < lines; line++) {
      for (int row = 0; row < rows; row++) {
        for (int column = 0; column < columns; column += isa.lanes()) {
          int lanes = Math.min(isa.lanes(), columns - column);
          cells.add(new TileRegister(new Vector(cells.size()), line, row, column, lanes));
        }
      }
    }
    return cells;
  }

  public long offset(Strides strides) {
    return strides.offset(line, row, column);
  }
}
