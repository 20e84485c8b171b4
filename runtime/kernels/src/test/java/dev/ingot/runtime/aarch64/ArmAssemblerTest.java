package dev.ingot.runtime.aarch64;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.ingot.runtime.aarch64.ArmOpcode.Access;
import dev.ingot.runtime.aarch64.ArmOpcode.Branch;
import dev.ingot.runtime.isa.CodeBuffer;
import dev.ingot.runtime.isa.Label;
import dev.ingot.runtime.isa.Place.Register;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import org.junit.jupiter.api.Test;

/** Compares every encoding with what LLVM's assembler makes of the instruction's text. */
class ArmAssemblerTest {
  private final CodeBuffer buffer = new CodeBuffer(16);
  private final ArmAssembler out = new ArmAssembler(buffer);
  private final List<String> expected = new ArrayList<>();

  /** Returns an instruction with D, N and M for the numbers of its registers. */
  private static String text(ArmOpcode op) {
    String name = op.name().toLowerCase(Locale.ROOT);
    return switch (op) {
      case ADD -> "add xD, xN, xM, uxtx";
      case SUB, MUL -> name + " xD, xN, xM";
      case CMP -> "cmp xN, xM";
      case CMP_WORDS -> "cmp wN, wM";
      case CSEL_HIGHER -> "csel xD, xN, xM, hi";
      case MOV_WORD -> "mov wD, wM";
      case LSR_1 -> "lsr xD, xN, #1";
      case TST_1 -> "tst xN, #1";
      case SUBS_1 -> "subs xD, xN, #1";
      case AND_MINUS_64 -> "and xD, xN, #-64";
      case EOR_SIGN_BITS -> "eor wD, wN, #0x80808080";
      case FMOV_TO_LANE -> "fmov sD, wN";
      case MUL_INTS -> "mul vD.4s, vN.4s, vM.4s";
      case SDOT_BY_LANE -> "sdot vD.4s, vN.16b, vM.4b[0]";
      case LDAR, LDAXR -> name + " xD, [xN]";
      case STLXR -> "stlxr wM, xD, [xN]";
      case MRS_FPCR -> "mrs xD, fpcr";
      case MSR_FPCR -> "msr fpcr, xD";
      case BLR -> "blr xN";
      case RET, ISB -> name;
      case FADD,
          FSUB,
          FMUL,
          FDIV,
          FMIN,
          FMAX,
          FMAXNM,
          FMLA,
          FMLS,
          FCMEQ,
          FCMGE,
          FCMGT,
          ZIP1,
          ZIP2 ->
          name + " vD.4s, vN.4s, vM.4s";
      case FMLA_BY_LANE -> "fmla vD.4s, vN.4s, vM.s[0]";
      case FSQRT, FRINTN, FRINTM, FRINTP, SCVTF, FCVTNS, REV64 -> name + " vD.4s, vN.4s";
      case ADD_INTS -> "add vD.4s, vN.4s, vM.4s";
      case AND, ORR, EOR, BIT -> name + " vD.16b, vN.16b, vM.16b";
      case NOT -> "not vD.16b, vN.16b";
      case MOVI_0 -> "movi vD.2d, #0";
      case ZIP1_HALVES -> "zip1 vD.2d, vN.2d, vM.2d";
      case ZIP2_HALVES -> "zip2 vD.2d, vN.2d, vM.2d";
      case EXT_8 -> "ext vD.16b, vN.16b, vM.16b, #8";
      case DUP_THIRD_LANE -> "dup sD, vN.s[2]";
      case DUP_THIRD_BYTE -> "dup bD, vN.b[2]";
      case FCVTL -> "fcvtl vD.4s, vN.4h";
      case XTN_TO_SHORTS -> "xtn vD.4h, vN.4s";
      case XTN_TO_BYTES -> "xtn vD.8b, vN.8h";
      case UXTL_BYTES -> "uxtl vD.8h, vN.8b";
      case UXTL_SHORTS -> "uxtl vD.4s, vN.4h";
      case SXTL_BYTES -> "sxtl vD.8h, vN.8b";
      case SXTL_SHORTS -> "sxtl vD.4s, vN.4h";
      case LD1R -> "ld1r {vD.4s}, [xN]";
    };
  }

  @Test
  void encodesEachInstructionOnRegisters() {
    for (ArmOpcode op : ArmOpcode.values()) {
      for (int[] numbers : new int[][] {{1, 2, 4}, {30, 21, 27}}) {
        String text = text(op);
        int d = text.contains("D") ? numbers[0] : 0;
        int n = text.contains("N") ? numbers[1] : 0;
        int m = text.contains("M") ? numbers[2] : 0;
        out.emit(op, d, n, m);
        expected.add(text.replace("D", "" + d).replace("N", "" + n).replace("M", "" + m));
      }
    }
    assertSameAsLlvm();
  }

  /** LLVM picks the unscaled form for an offset that the scaled one lacks. */
  @Test
  void encodesEachAccessAtTheEndsOfItsOffsets() {
    for (Access op : Access.values()) {
      for (int offset : new int[] {0, op.bytes, 4095 * op.bytes, -256, -1, 255}) {
        String text = op.name().toLowerCase(Locale.ROOT).replace('_', ' ') + "19";
        if (op == Access.PRFM) {
          text = op.reachesScaled(offset) ? "prfm #19" : "prfum #19";
        }
        out.emit(op, 19, 31, offset);
        expected.add(text + ", [sp, #" + offset + "]");
      }
    }
    assertSameAsLlvm();
  }

  @Test
  void encodesImmediates() {
    out.add(1, 31, 0);
    out.add(31, 31, -4095);
    out.add(2, 3, 4096);
    out.add(2, 3, -0xABCDEF);
    out.set(4, 0);
    out.set(5, 0x7FFF1234);
    out.set(6, -0x12340001);
    out.shiftLeft(7, 28, 23);
    out.shiftRight(29, 8, 4);
    expect(
        """
        mov x1, sp
        sub sp, sp, #4095
        add x2, x3, #1, lsl #12
        sub x2, x3, #0xABC, lsl #12
        sub x2, x2, #0xDEF
        movz x4, #0
        movz x5, #0x1234
        movk x5, #0x7FFF, lsl #16
        movn x6, #0
        movk x6, #0xEDCB, lsl #16
        shl v7.4s, v28.4s, #23
        ushr v29.4s, v8.4s, #4
        """);
  }

  @Test
  void reachesLabelsAndConstants() {
    Label top = out.place(new Label());
    Label end = new Label();
    out.jump(Branch.ALWAYS, 0, end);
    out.jump(Branch.EQUAL, 0, top);
    out.jump(Branch.NOT_EQUAL, 0, end);
    out.jump(Branch.LESS, 0, top);
    out.jump(Branch.CBZ, 14, end);
    out.jump(Branch.CBNZ, 19, top);
    out.place(end);
    buffer.constant(1);
    out.load(30, buffer.constant(2));
    expect(
        """
        b.al #24
        b.eq #-4
        b.ne #16
        b.lt #-12
        cbz x14, #8
        cbnz x19, #-20
        ldr q30, #56
        """);
  }

  @Test
  void reusesAnAnchorUntilItsBaseChanges() {
    ArmScalars scalars = new ArmScalars(buffer);
    scalars.load(Register.R0, Register.R5.at(0x10008));
    scalars.load(Register.R1, Register.R5.at(0x10010));
    scalars.add(Register.R5, 8);
    scalars.load(Register.R2, Register.R5.at(0x10010));
    scalars.place(new Label());
    scalars.load(Register.R3, Register.R5.at(0x10010));
    scalars.load(Register.R4, Register.R5.at(-0x2000_0401));
    expect(
        """
        add x19, x5, #0x10000
        ldr x0, [x19, #8]
        ldr x1, [x19, #16]
        add x5, x5, #8
        add x20, x5, #0x10000
        ldr x2, [x20, #16]
        add x21, x5, #0x10000
        ldr x3, [x21, #16]
        movn x16, #0x400
        movk x16, #0xDFFF, lsl #16
        add x22, x5, x16, uxtx
        ldr x4, [x22]
        """);
  }

  @Test
  void refusesWhatItCannotEncode() {
    assertThatIllegalArgumentException().isThrownBy(() -> out.emit(Access.LDR_Q, 0, 0, 260));
    assertThatIllegalArgumentException().isThrownBy(() -> out.add(0, 0, 1 << 24));
    Label far = new Label();
    out.jump(Branch.ALWAYS, 0, far);
    for (int i = 0; i < 1 << 18; i++) {
      out.emit(ArmOpcode.ISB);
    }
    out.place(far);
    assertThatIllegalStateException().isThrownBy(buffer::finish);
  }

  private void expect(String lines) {
    expected.addAll(lines.lines().toList());
    assertSameAsLlvm();
  }

  private void assertSameAsLlvm() {
    byte[] code = buffer.finish();
    List<String> theirs = Llvm.assemble(expected);
    assertThat(theirs).hasSameSizeAs(expected);
    for (int i = 0; i < theirs.size(); i++) {
      assertThat(HexFormat.of().formatHex(code, 4 * i, 4 * i + 4))
          .as(expected.get(i))
          .isEqualTo(theirs.get(i));
    }
  }
}
