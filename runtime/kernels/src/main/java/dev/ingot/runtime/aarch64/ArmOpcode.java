package dev.ingot.runtime.aarch64;

/**
 * The instructions whose only variable fields are up to three registers, each with its bits for
 * registers 0. All but one are in ARMv8.0. Vectors have four lanes of 32 bits unless a name says
 * otherwise.
 */
enum ArmOpcode {
  /**
   * The extended-register form, in which number 31 is the stack pointer for {@code d} and {@code
   * n}.
   */
  ADD(0x8B206000),
  SUB(0xCB000000),
  CMP(0xEB00001F),
  CMP_WORDS(0x6B00001F),
  /** Takes {@code n} if the last comparison found its left side higher, and else {@code m}. */
  CSEL_HIGHER(0x9A808000),
  MUL(0x9B007C00),
  /** Copies 32 bits from {@code m}, and clears the rest. */
  MOV_WORD(0x2A0003E0),
  LSR_1(0xD341FC00),
  TST_1(0xF240001F),
  SUBS_1(0xF1000400),
  /** Rounds down to a multiple of 64. The result may be the stack pointer. */
  AND_MINUS_64(0x927AE400),
  /** Flips the top bit of each of four bytes. */
  EOR_SIGN_BITS(0x5201C000),
  /** Copies 32 bits from a general register to a first lane. */
  FMOV_TO_LANE(0x1E270000),
  LDAR(0xC8DFFC00),
  LDAXR(0xC85FFC00),
  /** Stores {@code d} at {@code n}, and sets {@code m} to zero if no other core came in between. */
  STLXR(0xC800FC00),
  MRS_FPCR(0xD53B4400),
  MSR_FPCR(0xD51B4400),
  BLR(0xD63F0000),
  RET(0xD65F03C0),
  ISB(0xD5033FDF),

  FADD(0x4E20D400),
  FSUB(0x4EA0D400),
  FMUL(0x6E20DC00),
  FDIV(0x6E20FC00),
  FMIN(0x4EA0F400),
  FMAX(0x4E20F400),
  FMAXNM(0x4E20C400),
  FMLA(0x4E20CC00),
  /** Multiplies {@code n} by the first lane of {@code m}. */
  FMLA_BY_LANE(0x4F801000),
  FMLS(0x4EA0CC00),
  FCMEQ(0x4E20E400),
  FCMGE(0x6E20E400),
  FCMGT(0x6EA0E400),
  FSQRT(0x6EA1F800),
  FRINTN(0x4E218800),
  FRINTM(0x4E219800),
  FRINTP(0x4EA18800),
  SCVTF(0x4E21D800),
  FCVTNS(0x4E21A800),
  /** Widens the four {@code f16} in the lower half. */
  FCVTL(0x0E217800),
  ADD_INTS(0x4EA08400),
  MUL_INTS(0x4EA09C00),
  /**
   * Of the dot-product extension. It multiplies by the four bytes in the first lane of {@code m}.
   */
  SDOT_BY_LANE(0x4F80E000),
  AND(0x4E201C00),
  ORR(0x4EA01C00),
  EOR(0x6E201C00),
  NOT(0x6E205800),
  /** Inserts the bits of {@code n} that {@code m} selects. */
  BIT(0x6EA01C00),
  MOVI_0(0x6F00E400),
  ZIP1(0x4E803800),
  ZIP2(0x4E807800),
  ZIP1_HALVES(0x4EC03800),
  ZIP2_HALVES(0x4EC07800),
  EXT_8(0x6E004000),
  REV64(0x4EA00800),
  DUP_THIRD_LANE(0x5E140400),
  DUP_THIRD_BYTE(0x5E050400),
  XTN_TO_SHORTS(0x0E612800),
  XTN_TO_BYTES(0x0E212800),
  UXTL_BYTES(0x2F08A400),
  UXTL_SHORTS(0x2F10A400),
  SXTL_BYTES(0x0F08A400),
  SXTL_SHORTS(0x0F10A400),
  /** Loads the 32 bits at {@code n} into all lanes. */
  LD1R(0x4D40C800);

  final int bits;

  ArmOpcode(int bits) {
    this.bits = bits;
  }

  /** The loads and stores at an offset from a register, in their form with a scaled offset. */
  enum Access {
    LDR_X(0xF9400000, 8),
    STR_X(0xF9000000, 8),
    LDR_W(0xB9400000, 4),
    LDR_Q(0x3DC00000, 16),
    STR_Q(0x3D800000, 16),
    LDR_D(0xFD400000, 8),
    STR_D(0xFD000000, 8),
    LDR_S(0xBD400000, 4),
    STR_S(0xBD000000, 4),
    STR_H(0x7D000000, 2),
    STR_B(0x3D000000, 1),
    /** The number of its register tells the kind of prefetch. */
    PRFM(0xF9800000, 8);

    final int bits;
    final int bytes;

    Access(int bits, int bytes) {
      this.bits = bits;
      this.bytes = bytes;
    }

    /** Tells whether the offset is one of 4,096 multiples of the size. */
    boolean reachesScaled(long offset) {
      return offset >= 0 && offset % bytes == 0 && offset / bytes < 4096;
    }

    /** Tells whether one instruction can encode the offset, scaled or in nine signed bits. */
    boolean reaches(long offset) {
      return reachesScaled(offset) || (offset >= -256 && offset < 256);
    }
  }

  /** The jumps that reach 1 MiB either way. */
  enum Branch {
    ALWAYS(0x5400000E),
    EQUAL(0x54000000),
    NOT_EQUAL(0x54000001),
    LESS(0x5400000B),
    CBZ(0xB4000000),
    CBNZ(0xB5000000);

    final int bits;

    Branch(int bits) {
      this.bits = bits;
    }
  }
}
