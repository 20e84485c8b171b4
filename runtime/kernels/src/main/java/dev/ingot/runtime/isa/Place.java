package dev.ingot.runtime.isa;

/** Where an instruction finds an operand. */
public sealed interface Place {
  /** A general register of 64 bits. There are as many as x86-64 has, the poorest of the targets. */
  enum Register implements Place {
    R0,
    R1,
    R2,
    R3,
    R4,
    R5,
    R6,
    R7,
    R8,
    R9,
    R10,
    R11,
    R12,
    R13,
    R14,
    /** The stack pointer, which kernels only read. */
    SP;

    /** Returns the memory at {@code offset} bytes from where this register points. */
    public Memory at(long offset) {
      return new Memory(this, Math.toIntExact(offset));
    }
  }

  /** A vector register, whose number is below {@link Isa#registers}. */
  record Vector(int number) implements Place {
    /** The encodings have five bits for it, and would take a larger number for another register. */
    public Vector {
      if (number < 0 || number >= 32) {
        throw new IllegalArgumentException("there is no vector register " + number);
      }
    }
  }

  /** Memory relative to a register, at any alignment. */
  record Memory(Register base, int offset) implements Place {
    public Memory plus(long bytes) {
      return base.at(offset + bytes);
    }
  }

  /** A constant vector in the pool that follows the code. */
  record Pooled(int offset) implements Place {}
}
