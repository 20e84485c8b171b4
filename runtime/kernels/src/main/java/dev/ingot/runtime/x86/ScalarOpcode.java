package dev.ingot.runtime.x86;

/** The instructions on general registers and memory, as Intel's manual encodes them. */
enum ScalarOpcode {
  LOAD(true, 0x8B),
  STORE(true, 0x89),
  ADD(true, 0x03),
  /** Adds the register to the other operand, where {@link #ADD} does the reverse. */
  ADD_TO(true, 0x01),
  SUBTRACT(true, 0x2B),
  COMPARE(true, 0x3B),
  COMPARE_INT(false, 0x3B),
  LOAD_IF_ABOVE(true, 0x0F47),
  TEST(true, 0x85),
  LOAD_ADDRESS(true, 0x8D),
  MULTIPLY(true, 0x0FAF),
  /** Atomic. It adds the register to memory, and leaves the old contents in the register. */
  FETCH_AND_ADD(true, 0x0FC1),
  /** Of 32 bits, which clears the upper half of the register. */
  LOAD_INT(false, 0x8B);

  final boolean wide;
  final int opcode;

  ScalarOpcode(boolean wide, int opcode) {
    this.wide = wide;
    this.opcode = opcode;
  }

  /** The instructions with one operand, whose opcode goes on in the place of a second. */
  enum Single {
    DECREMENT(true, 0xFF, 1),
    HALVE(true, 0xD1, 5),
    CALL(false, 0xFF, 2),
    PUSH(false, 0xFF, 6),
    POP(false, 0x8F, 0),
    PREFETCH_TO_L1(false, 0x0F18, 1),
    PREFETCH_TO_L2(false, 0x0F18, 2),
    LOAD_FLOAT_MODE(false, 0x0FAE, 2),
    STORE_FLOAT_MODE(false, 0x0FAE, 3);

    final boolean wide;
    final int opcode;
    final int extension;

    Single(boolean wide, int opcode, int extension) {
      this.wide = wide;
      this.opcode = opcode;
      this.extension = extension;
    }
  }

  /** The instructions whose second operand is a number of 32 bits. */
  enum Immediate {
    ADD(0x81, 0),
    AND(0x81, 4),
    SET(0xC7, 0);

    final int opcode;
    final int extension;

    Immediate(int opcode, int extension) {
      this.opcode = opcode;
      this.extension = extension;
    }
  }
}
