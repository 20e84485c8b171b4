package dev.ingot.runtime.x86;

/** Where an instruction finds an operand. */
public sealed interface Place {
  /** A general register. The stack pointer is among them. */
  enum Register implements Place {
    RAX(0),
    RCX(1),
    RDX(2),
    RBX(3),
    RSP(4),
    RBP(5),
    RSI(6),
    RDI(7),
    R8(8),
    R9(9),
    R10(10),
    R11(11),
    R12(12),
    R13(13),
    R14(14),
    R15(15);

    final int number;

    Register(int number) {
      this.number = number;
    }

    /** Returns the memory at {@code offset} bytes from where this register points. */
    public Memory at(long offset) {
      return new Memory(this, Math.toIntExact(offset), false);
    }
  }

  /** A vector register, of whatever width the instruction has. */
  record Vector(int number) implements Place {}

  /**
   * Memory relative to a register.
   *
   * @param repeated whether one float stands for all lanes, which only AVX-512 can encode
   */
  record Memory(Register base, int offset, boolean repeated) implements Place {
    public Memory repeating() {
      return new Memory(base, offset, true);
    }
  }

  /** Constant bytes in the pool that follows the code. */
  record Pooled(int offset) implements Place {}
}
