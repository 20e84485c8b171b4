package dev.ingot.runtime.aarch64;

import dev.ingot.runtime.aarch64.ArmOpcode.Access;
import dev.ingot.runtime.isa.Place.Memory;
import dev.ingot.runtime.isa.Place.Register;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Reaches memory at any offset, though an instruction encodes only a few thousand. A far offset
 * gets an <em>anchor</em>, a spare register that points near it. Anchors are reused in
 * straight-line code, so the rows of a tile cost one addition each, however far apart they lie.
 *
 * <p>A kernel's registers are x0 to x14. The emitters have x15 to x17, and the anchors from x19 on.
 * Apple and Windows reserve x18, and x29 always points at a frame record.
 */
final class ArmAddressing {
  /** Holds an operand within one of the emitters' instructions. */
  static final int SCRATCH = 15;

  /** Holds an offset or an address within one of the emitters' instructions. */
  static final int ADDRESS = 16;

  static final int FIRST_ANCHOR = 19;
  static final int ANCHORS = 10;
  static final int STACK_POINTER = 31;

  private final ArmAssembler out;
  private final @Nullable Memory[] anchors = new Memory[ANCHORS];
  private int oldest;

  ArmAddressing(ArmAssembler out) {
    this.out = out;
  }

  @SuppressWarnings("EnumOrdinal") // A register's name is its number.
  static int number(Register register) {
    return register == Register.SP ? STACK_POINTER : register.ordinal();
  }

  /** Loads or stores register number {@code register}. */
  void access(Access op, int register, Memory memory) {
    if (op.reaches(memory.offset())) {
      out.emit(op, register, number(memory.base()), memory.offset());
      return;
    }
    for (int i = 0; i < ANCHORS; i++) {
      Memory anchor = anchors[i];
      if (anchor != null
          && anchor.base() == memory.base()
          && op.reaches((long) memory.offset() - anchor.offset())) {
        out.emit(op, register, FIRST_ANCHOR + i, memory.offset() - anchor.offset());
        return;
      }
    }
    // A round anchor takes one addition, and leaves the most to the instruction.
    int rest = Math.floorMod(memory.offset(), ArmAssembler.IMMEDIATE_LIMIT);
    int offset = op.reaches(rest) ? rest : 0;
    int anchor = FIRST_ANCHOR + oldest;
    add(anchor, number(memory.base()), (long) memory.offset() - offset);
    anchors[oldest] = memory.plus(-offset);
    oldest = (oldest + 1) % ANCHORS;
    out.emit(op, register, anchor, offset);
  }

  /** Returns a register that holds the address, for an instruction that has no offset. */
  int exactly(Memory memory) {
    if (memory.offset() == 0) {
      return number(memory.base());
    }
    add(ADDRESS, number(memory.base()), memory.offset());
    return ADDRESS;
  }

  /** Adds any value. It may change {@link #ADDRESS}. */
  void add(int d, int n, long value) {
    if (ArmAssembler.adds(value)) {
      out.add(d, n, value);
    } else {
      out.set(ADDRESS, value);
      out.emit(ArmOpcode.ADD, d, n, ADDRESS);
    }
  }

  /** Drops the anchors that depend on a register, which has changed. */
  void forget(Register changed) {
    for (int i = 0; i < ANCHORS; i++) {
      Memory anchor = anchors[i];
      if (anchor != null && anchor.base() == changed) {
        anchors[i] = null;
      }
    }
  }

  /** Drops all anchors, where code may be reached by a jump or a return. */
  void forgetAll() {
    Arrays.fill(anchors, null);
  }
}
