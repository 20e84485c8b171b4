package dev.ingot.runtime.jit;

import dev.ingot.runtime.isa.Place;
import dev.ingot.runtime.isa.Place.Memory;
import dev.ingot.runtime.isa.Place.Register;
import java.util.Arrays;

/**
 * Addresses the elements of a tile through one register, in straight-line code. A stride that is
 * part of the code becomes a displacement. One that is an argument is added to the register.
 */
public final class TilePointer {
  private final Code code;
  private final Register register;
  private final KernelSize[] strides;

  /** How far the register has moved from the tile's first element, along each axis. */
  private final long[] moved = new long[3];

  /** Takes a register that points at the tile's first element. */
  public TilePointer(Code code, Register register, StrideSizes strides) {
    this.code = code;
    this.register = register;
    this.strides = new KernelSize[] {strides.line(), strides.row(), strides.column()};
  }

  /** Loads {@code register} with the address of a tile, which {@code origin} holds. */
  public static TilePointer load(Code code, Register register, Place origin, StrideSizes strides) {
    code.load(register, origin);
    return new TilePointer(code, register, strides);
  }

  public Memory at(TileRegister cell) {
    return at(cell.line(), cell.row(), cell.column());
  }

  /** Returns the place of an element, which holds until the next call. */
  public Memory at(long line, long row, long column) {
    return register.at(reach(0, line) + reach(1, row) + reach(2, column));
  }

  /** Points the register at an element, which becomes the first of the tile. */
  public void restartAt(long line, long row, long column) {
    code.add(register, at(line, row, column).offset());
    Arrays.fill(moved, 0);
  }

  /** Returns the displacement to a position on an axis, or moves there and returns none. */
  private long reach(int axis, long position) {
    if (strides[axis].isFixed()) {
      return position * strides[axis].factor();
    }
    code.add(register, strides[axis].times(position - moved[axis]));
    moved[axis] = position;
    return 0;
  }
}
