package dev.ingot.runtime.x86;

import dev.ingot.runtime.isa.CodeBuffer;
import dev.ingot.runtime.isa.Label;
import dev.ingot.runtime.isa.Place;
import dev.ingot.runtime.isa.Place.Memory;
import dev.ingot.runtime.isa.Place.Pooled;
import dev.ingot.runtime.isa.Place.Register;
import dev.ingot.runtime.isa.Place.Vector;

/** Encodes x86-64 instructions. */
final class X86Assembler {
  /** For a vector instruction that has no immediate. */
  static final int NO_IMMEDIATE = -1;

  private final CodeBuffer out;

  X86Assembler(CodeBuffer out) {
    this.out = out;
  }

  /** When a jump is taken. */
  enum Condition {
    ALWAYS(0xE9),
    ZERO(0x0F84),
    NOT_ZERO(0x0F85),
    NO_CARRY(0x0F83),
    LESS(0x0F8C);

    private final int opcode;

    Condition(int opcode) {
      this.opcode = opcode;
    }
  }

  /** The width of a vector instruction. */
  enum Width {
    XMM,
    YMM,
    ZMM,
    /** Mask register 1 selects the lanes. */
    MASKED_ZMM,
    /** The last operand is one float in memory, which stands for all lanes. */
    BROADCAST_ZMM
  }

  void emit(ScalarOpcode op, Register register, Place other) {
    if (op == ScalarOpcode.FETCH_AND_ADD) {
      out.put(0xF0);
    }
    scalar(op.wide, op.opcode, number(register), other);
  }

  void emit(ScalarOpcode.Single op, Place operand) {
    scalar(op.wide, op.opcode, op.extension, operand);
  }

  void emit(ScalarOpcode.Immediate op, Place operand, long value) {
    scalar(true, op.opcode, op.extension, operand);
    out.putInt(Math.toIntExact(value));
  }

  /** Emits a vector instruction. One that has no middle operand takes register 0 for it. */
  void emit(VectorOpcode op, Width width, Vector first, Vector middle, Place last, int immediate) {
    int a = first.number();
    int b = middle.number();
    int c = number(last);
    boolean repeated = width == Width.BROADCAST_ZMM;
    int unit = 1;
    if (width == Width.XMM || width == Width.YMM) {
      if ((a | b | c) > 15) {
        throw new IllegalArgumentException(op + " needs AVX-512 for its operands");
      }
      out.put(0xC4);
      out.put((~a & 8) << 4 | 0x40 | (~c & 8) << 2 | op.map);
      out.put((~b & 15) << 3 | (width == Width.YMM ? 4 : 0) | op.prefix);
    } else {
      out.put(0x62);
      out.put((~a & 8) << 4 | (~c & 24) << 2 | (~a & 16) | op.map);
      out.put((~b & 15) << 3 | 4 | op.prefix);
      out.put(0x40 | (repeated ? 16 : 0) | (~b & 16) >> 1 | (width == Width.MASKED_ZMM ? 1 : 0));
      unit = repeated ? Float.BYTES : op.reach.bytes;
    }
    out.put(op.opcode);
    operands(a, last, unit, immediate == NO_IMMEDIATE ? 0 : 1);
    if (immediate != NO_IMMEDIATE) {
      out.put(immediate);
    }
  }

  void jump(Condition condition, Label target) {
    opcode(condition.opcode);
    out.refer(target, distance -> distance - Integer.BYTES);
  }

  /** Puts {@code label} at the next instruction. */
  Label place(Label label) {
    return out.place(label);
  }

  void ret() {
    out.put(0xC3);
  }

  /** Tells the processor that this is a waiting loop. */
  void pause() {
    opcode(0xF390);
  }

  /** Clears the upper parts of the vector registers, which would slow the caller's SSE code. */
  void clearUpperLanes() {
    out.put(0xC5);
    out.put(0xF8);
    out.put(0x77);
  }

  private void scalar(boolean wide, int opcode, int register, Place other) {
    int extensions = (wide ? 8 : 0) | (register & 8) >> 1 | (number(other) & 8) >> 3;
    if (extensions != 0) {
      out.put(0x40 | extensions);
    }
    opcode(opcode);
    operands(register, other, 1, 0);
  }

  /**
   * Encodes a register and a place.
   *
   * @param unit the bytes that an offset of one byte counts in
   * @param trailing the bytes of the instruction that are yet to come
   */
  private void operands(int register, Place place, int unit, int trailing) {
    int fields = (register & 7) << 3 | (number(place) & 7);
    if (place instanceof Pooled pooled) {
      out.put(fields | 5);
      out.refer(pooled, distance -> distance - Integer.BYTES - trailing);
    } else if (place instanceof Memory memory) {
      int units = memory.offset() / unit;
      boolean isShort = memory.offset() % unit == 0 && units == (byte) units;
      out.put((isShort ? 0x40 : 0x80) | fields);
      if ((fields & 7) == number(Register.SP)) {
        // This number announces an index byte, which here says that there is no index.
        out.put(0x24);
      }
      if (isShort) {
        out.put(units);
      } else {
        out.putInt(memory.offset());
      }
    } else {
      out.put(0xC0 | fields);
    }
  }

  private static int number(Place place) {
    if (place instanceof Vector vector) {
      return vector.number();
    }
    if (place instanceof Memory memory) {
      return number(memory.base());
    }
    return place instanceof Register register ? X86Registers.number(register) : 0;
  }

  private void opcode(int opcode) {
    if (opcode > 0xFF) {
      out.put(opcode >> 8);
    }
    out.put(opcode);
  }
}
