package dev.ingot.runtime.aarch64;

import dev.ingot.runtime.aarch64.ArmOpcode.Access;
import dev.ingot.runtime.aarch64.ArmOpcode.Branch;
import dev.ingot.runtime.isa.CodeBuffer;
import dev.ingot.runtime.isa.Label;
import dev.ingot.runtime.isa.Place.Pooled;

/**
 * Encodes AArch64 instructions. Registers are numbers, and are named as in Arm's manual: {@code d}
 * is the result, and {@code n} and {@code m} are the operands.
 */
final class ArmAssembler {
  /** The bound of the immediate of an addition, which may also count in this unit. */
  static final int IMMEDIATE_LIMIT = 1 << 12;

  private static final int ADD_IMMEDIATE = 0x91000000;
  private static final int SUB_IMMEDIATE = 0xD1000000;
  private static final int MOVN = 0x92800000;
  private static final int MOVZ = 0xD2800000;
  private static final int MOVK = 0xF2800000;
  private static final int SHL = 0x4F005400;
  private static final int USHR = 0x6F000400;
  private static final int LDR_Q_LITERAL = 0x9C000000;
  private static final int SCALED_OFFSET = 1 << 24;
  private static final int RELATIVE_REACH = 1 << 20;

  private final CodeBuffer out;

  ArmAssembler(CodeBuffer out) {
    this.out = out;
  }

  /** Emits an instruction. It takes 0 for each register that it does not have. */
  void emit(ArmOpcode op, int d, int n, int m) {
    out.putInt(op.bits | m << 16 | n << 5 | d);
  }

  void emit(ArmOpcode op, int d, int n) {
    emit(op, d, n, 0);
  }

  void emit(ArmOpcode op) {
    emit(op, 0, 0, 0);
  }

  /** Emits a load or a store at an offset that it {@link Access#reaches}. */
  void emit(Access op, int register, int base, int offset) {
    if (!op.reaches(offset)) {
      throw new IllegalArgumentException(op + " cannot encode the offset " + offset);
    }
    int bits =
        op.reachesScaled(offset)
            ? op.bits | (offset / op.bytes) << 10
            : (op.bits & ~SCALED_OFFSET) | (offset & 0x1FF) << 12;
    out.putInt(bits | base << 5 | register);
  }

  /** Tells whether {@link #add} takes a value. */
  static boolean adds(long value) {
    return Math.abs(value) < (long) IMMEDIATE_LIMIT * IMMEDIATE_LIMIT;
  }

  /** Adds in one or two instructions. Number 31 is the stack pointer. */
  void add(int d, int n, long value) {
    if (!adds(value)) {
      throw new IllegalArgumentException("an addition cannot encode " + value);
    }
    int bits = value < 0 ? SUB_IMMEDIATE : ADD_IMMEDIATE;
    int high = (int) (Math.abs(value) / IMMEDIATE_LIMIT);
    int low = (int) (Math.abs(value) % IMMEDIATE_LIMIT);
    if (high != 0) {
      out.putInt(bits | 1 << 22 | high << 10 | n << 5 | d);
    }
    if (low != 0 || high == 0) {
      out.putInt(bits | low << 10 | (high == 0 ? n : d) << 5 | d);
    }
  }

  /** Sets a register, 16 bits at a time. */
  void set(int d, long value) {
    int filler = value < 0 ? 0xFFFF : 0;
    out.putInt((value < 0 ? MOVN : MOVZ) | (((int) value & 0xFFFF) ^ filler) << 5 | d);
    for (int part = 1; part < 4; part++) {
      int bits = (int) (value >> (part * Short.SIZE)) & 0xFFFF;
      if (bits != filler) {
        out.putInt(MOVK | part << 21 | bits << 5 | d);
      }
    }
  }

  void shiftLeft(int d, int n, int bits) {
    out.putInt(SHL | (Integer.SIZE + bits) << 16 | n << 5 | d);
  }

  void shiftRight(int d, int n, int bits) {
    out.putInt(USHR | (2 * Integer.SIZE - bits) << 16 | n << 5 | d);
  }

  void load(int vector, Pooled constant) {
    out.refer(constant, distance -> relative(LDR_Q_LITERAL | vector, distance));
  }

  /** Emits a jump. One that tests no register takes 0 for it. */
  void jump(Branch branch, int register, Label target) {
    out.refer(target, distance -> relative(branch.bits | register, distance));
  }

  Label place(Label label) {
    return out.place(label);
  }

  private static int relative(int bits, int distance) {
    if (distance < -RELATIVE_REACH || distance >= RELATIVE_REACH) {
      throw new IllegalStateException("a kernel has more than 1 MiB of code");
    }
    return bits | (distance / Integer.BYTES & 0x7FFFF) << 5;
  }
}
