package dev.ingot.runtime.x86;

/**
 * The vector instructions, each with the prefix, escape and opcode bytes under which Intel's manual
 * lists it. {@code a} is the first operand and the result.
 */
enum VectorOpcode {
  LOAD(0x00, 0x0F, 0x10),
  STORE(0x00, 0x0F, 0x11),
  LOAD_FLOAT(0xF3, 0x0F, 0x10, Reach.FLOAT),
  STORE_FLOAT(0xF3, 0x0F, 0x11, Reach.FLOAT),
  BROADCAST(0x66, 0x38, 0x18, Reach.FLOAT),
  ADD(0x00, 0x0F, 0x58),
  SUB(0x00, 0x0F, 0x5C),
  MUL(0x00, 0x0F, 0x59),
  DIV(0x00, 0x0F, 0x5E),
  /** If either operand is NaN, the result is the last. */
  MIN(0x00, 0x0F, 0x5D),
  /** If either operand is NaN, the result is the last. */
  MAX(0x00, 0x0F, 0x5F),
  SQRT(0x00, 0x0F, 0x51),
  AND(0x00, 0x0F, 0x54),
  OR(0x00, 0x0F, 0x56),
  XOR(0x00, 0x0F, 0x57),
  /** Computes {@code a + b * c}. */
  ADD_PRODUCT(0x66, 0x38, 0xB8),
  /** Computes {@code a - b * c}. */
  SUB_PRODUCT(0x66, 0x38, 0xBC),
  /** Computes {@code a * b + c}. */
  MUL_THEN_ADD(0x66, 0x38, 0xA8),
  ROUND(0x66, 0x3A, 0x08),
  /** Its result is a vector of all bits or none, and for AVX-512 a mask register. */
  COMPARE(0x00, 0x0F, 0xC2),
  /** AVX2 alone. The upper half of the immediate names the register that selects. */
  BLEND(0x66, 0x3A, 0x4A),
  /** Shifts integers by an immediate, into the middle operand. The first says which way. */
  SHIFT(0x66, 0x0F, 0x72),
  ADD_INTS(0x66, 0x0F, 0xFE),
  ADD_SHORTS(0x66, 0x0F, 0xFD),
  MUL_INTS(0x66, 0x38, 0x40),
  /** Sums pairs of products of unsigned and signed bytes into shorts, which saturate. */
  MUL_BYTE_PAIRS(0x66, 0x38, 0x04),
  /** Sums pairs of products of shorts into integers. */
  MUL_SHORT_PAIRS(0x66, 0x0F, 0xF5),
  /** VNNI alone. It adds four products of unsigned and signed bytes to each integer. */
  ADD_DOT_PRODUCT(0x66, 0x38, 0x50),
  FROM_INTS(0x00, 0x0F, 0x5B),
  TO_INTS(0x66, 0x0F, 0x5B),
  /** It reads a register of half the width. */
  FROM_HALVES(0x66, 0x38, 0x13),
  /** AVX-512 alone. It keeps the low half of each integer, in its last operand. */
  NARROW_TO_SHORTS(0xF3, 0x38, 0x33),
  LOAD_UNSIGNED_BYTES(0x66, 0x38, 0x31, Reach.QUARTER),
  LOAD_SIGNED_BYTES(0x66, 0x38, 0x21, Reach.QUARTER),
  /** AVX-512 alone. It keeps the low byte of each integer. */
  STORE_BYTES(0xF3, 0x38, 0x31, Reach.QUARTER),
  STORE_LONG(0x66, 0x0F, 0xD6),
  STORE_BYTE(0x66, 0x3A, 0x14),
  PACK_INTS(0x66, 0x0F, 0x6B),
  PACK_UNSIGNED_INTS(0x66, 0x38, 0x2B),
  PACK_SIGNED_SHORTS(0x66, 0x0F, 0x63),
  PACK_UNSIGNED_SHORTS(0x66, 0x0F, 0x67),
  INTERLEAVE_LOW(0x00, 0x0F, 0x14),
  INTERLEAVE_HIGH(0x00, 0x0F, 0x15),
  SHUFFLE(0x00, 0x0F, 0xC6),
  INSERT_HALF(0x66, 0x3A, 0x18),
  EXTRACT_HALF(0x66, 0x3A, 0x19),
  /** AVX2 alone. */
  SHUFFLE_HALVES(0x66, 0x3A, 0x06),
  /** AVX-512 alone. */
  SHUFFLE_QUARTERS(0x66, 0x3A, 0x23),
  /** AVX-512 alone. It loads 16 bits into a mask register. */
  LOAD_MASK(0x00, 0x0F, 0x90);

  final int prefix;
  final int map;
  final int opcode;
  final Reach reach;

  VectorOpcode(int prefix, int escape, int opcode) {
    this(prefix, escape, opcode, Reach.VECTOR);
  }

  VectorOpcode(int prefix, int escape, int opcode, Reach reach) {
    this.prefix = prefix == 0x66 ? 1 : prefix == 0xF3 ? 2 : 0;
    this.map = escape == 0x0F ? 1 : escape == 0x38 ? 2 : 3;
    this.opcode = opcode;
    this.reach = reach;
  }

  /** How much memory an operand covers. AVX-512 counts short offsets in this unit. */
  enum Reach {
    VECTOR(64),
    QUARTER(16),
    FLOAT(4);

    final int bytes;

    Reach(int bytes) {
      this.bytes = bytes;
    }
  }
}
