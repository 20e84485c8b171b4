package dev.ingot.runtime.jit.conv;

import dev.ingot.runtime.isa.Place;
import dev.ingot.runtime.isa.Place.Vector;
import dev.ingot.runtime.jit.Code;
import java.util.List;

/**
 * Constants in the registers that a kernel has to spare, which saves a load at each use. Any that
 * find no register stay in memory.
 */
final class HeldConstants {
  private final Code code;
  private final List<Float> held;
  private final int firstRegister;

  /** Emits loads into the registers from {@code firstRegister} up to the temporaries. */
  HeldConstants(Code code, List<Float> values, int firstRegister) {
    this.code = code;
    this.firstRegister = firstRegister;
    held =
        values.stream().limit(code.isa().registers() - Code.TEMPORARIES - firstRegister).toList();
    for (int i = 0; i < held.size(); i++) {
      code.fill(new Vector(firstRegister + i), held.get(i));
    }
  }

  Place of(double value) {
    int index = held.indexOf((float) value);
    return index < 0 ? code.constant((float) value) : new Vector(firstRegister + index);
  }
}
