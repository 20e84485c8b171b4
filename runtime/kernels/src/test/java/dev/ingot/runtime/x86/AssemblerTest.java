package dev.ingot.runtime.x86;

import static dev.ingot.runtime.x86.Assembler.Width.MASKED_ZMM;
import static dev.ingot.runtime.x86.Assembler.Width.XMM;
import static dev.ingot.runtime.x86.Assembler.Width.YMM;
import static dev.ingot.runtime.x86.Assembler.Width.ZMM;
import static dev.ingot.runtime.x86.Place.Register.R11;
import static dev.ingot.runtime.x86.Place.Register.R12;
import static dev.ingot.runtime.x86.Place.Register.R13;
import static dev.ingot.runtime.x86.Place.Register.R8;
import static dev.ingot.runtime.x86.Place.Register.RAX;
import static dev.ingot.runtime.x86.Place.Register.RDI;
import static dev.ingot.runtime.x86.Place.Register.RSI;
import static dev.ingot.runtime.x86.Place.Register.RSP;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.ingot.runtime.x86.Assembler.Condition;
import dev.ingot.runtime.x86.Assembler.Label;
import dev.ingot.runtime.x86.Assembler.Width;
import dev.ingot.runtime.x86.Place.Vector;
import dev.ingot.runtime.x86.ScalarOp.Immediate;
import dev.ingot.runtime.x86.ScalarOp.Single;
import java.util.HexFormat;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * The expected bytes are those of the GNU assembler. Where it has a shorter form, it was asked for
 * the general one with the prefixes {@code {vex3}}, {@code {load}} and {@code {disp32}}.
 */
class AssemblerTest {
  private record Case(String text, String bytes, Consumer<Assembler> instruction) {
    @Override
    public String toString() {
      return text;
    }
  }

  private static Case vector(
      String text, String bytes, VectorOp op, Width width, int first, int middle, Place last) {
    return vector(text, bytes, op, width, first, middle, last, Assembler.NO_IMMEDIATE);
  }

  private static Case vector(
      String text,
      String bytes,
      VectorOp op,
      Width width,
      int first,
      int middle,
      Place last,
      int immediate) {
    return new Case(
        text,
        bytes,
        out -> out.emit(op, width, new Vector(first), new Vector(middle), last, immediate));
  }

  private static final List<Case> VECTORS =
      List.of(
          vector(
              "vmovups zmm17, [rsi+128]", "62e17c48104e02", VectorOp.LOAD, ZMM, 17, 0, RSI.at(128)),
          vector(
              "vmovups zmm1, [rsp+68]",
              "62f17c48108c2444000000",
              VectorOp.LOAD,
              ZMM,
              1,
              0,
              RSP.at(68)),
          vector(
              "vmovups zmm8, [r12-8192]",
              "62517c4810442480",
              VectorOp.LOAD,
              ZMM,
              8,
              0,
              R12.at(-8192)),
          vector(
              "vmovups zmm8, [r13+8192]",
              "62517c48108500200000",
              VectorOp.LOAD,
              ZMM,
              8,
              0,
              R13.at(8192)),
          vector(
              "vmovups [rax+64]{k1}, zmm27",
              "62617c49115801",
              VectorOp.STORE,
              MASKED_ZMM,
              27,
              0,
              RAX.at(64)),
          vector(
              "vmovups [r8+128], ymm15",
              "c4417c11b880000000",
              VectorOp.STORE,
              YMM,
              15,
              0,
              R8.at(128)),
          vector("vmovss xmm9, [rsi+4]", "c4617a104e04", VectorOp.LOAD_FLOAT, XMM, 9, 0, RSI.at(4)),
          vector(
              "vmovss [rdi-4], xmm2", "c4e17a1157fc", VectorOp.STORE_FLOAT, XMM, 2, 0, RDI.at(-4)),
          vector(
              "vbroadcastss zmm31, [rsi+508]",
              "62627d48187e7f",
              VectorOp.BROADCAST,
              ZMM,
              31,
              0,
              RSI.at(508)),
          vector(
              "vbroadcastss ymm15, [rsi+508]",
              "c4627d18befc010000",
              VectorOp.BROADCAST,
              YMM,
              15,
              0,
              RSI.at(508)),
          vector(
              "vfmadd231ps zmm13, zmm30, [rsi+8]{1to16}",
              "62720d50b86e02",
              VectorOp.ADD_PRODUCT,
              ZMM,
              13,
              30,
              RSI.at(8).repeating()),
          vector(
              "vaddps zmm3, zmm18, zmm25",
              "62916c4058d9",
              VectorOp.ADD,
              ZMM,
              3,
              18,
              new Vector(25)),
          vector("vsubps ymm10, ymm7, ymm4", "c461445cd4", VectorOp.SUB, YMM, 10, 7, new Vector(4)),
          vector(
              "vmulps zmm17, zmm28, zmm15",
              "62c11c4059cf",
              VectorOp.MUL,
              ZMM,
              17,
              28,
              new Vector(15)),
          vector("vdivps ymm8, ymm1, ymm10", "c441745ec2", VectorOp.DIV, YMM, 8, 1, new Vector(10)),
          vector(
              "vminps zmm31, zmm6, zmm5", "62614c485dfd", VectorOp.MIN, ZMM, 31, 6, new Vector(5)),
          vector("vmaxps ymm6, ymm11, ymm0", "c4e1245ff0", VectorOp.MAX, YMM, 6, 11, new Vector(0)),
          vector(
              "vandps zmm13, zmm16, zmm27",
              "62117c4054eb",
              VectorOp.AND,
              ZMM,
              13,
              16,
              new Vector(27)),
          vector("vorps ymm4, ymm5, ymm6", "c4e15456e6", VectorOp.OR, YMM, 4, 5, new Vector(6)),
          vector(
              "vxorps zmm27, zmm26, zmm17",
              "62212c4057d9",
              VectorOp.XOR,
              ZMM,
              27,
              26,
              new Vector(17)),
          vector(
              "vfnmadd231ps ymm2, ymm15, ymm12",
              "c4c205bcd4",
              VectorOp.SUB_PRODUCT,
              YMM,
              2,
              15,
              new Vector(12)),
          vector(
              "vfmadd213ps zmm9, zmm4, zmm7",
              "62725d48a8cf",
              VectorOp.MUL_THEN_ADD,
              ZMM,
              9,
              4,
              new Vector(7)),
          vector(
              "vunpcklps ymm0, ymm9, ymm2",
              "c4e13414c2",
              VectorOp.INTERLEAVE_LOW,
              YMM,
              0,
              9,
              new Vector(2)),
          vector(
              "vunpckhps zmm23, zmm14, zmm29",
              "62810c4815fd",
              VectorOp.INTERLEAVE_HIGH,
              ZMM,
              23,
              14,
              new Vector(29)),
          vector("vsqrtps zmm4, zmm20", "62b17c4851e4", VectorOp.SQRT, ZMM, 4, 0, new Vector(20)),
          vector(
              "vroundps ymm3, ymm11, 9",
              "c4c37d08db09",
              VectorOp.ROUND,
              YMM,
              3,
              0,
              new Vector(11),
              9),
          vector(
              "vrndscaleps zmm3, zmm11, 8",
              "62d37d4808db08",
              VectorOp.ROUND,
              ZMM,
              3,
              0,
              new Vector(11),
              8),
          vector(
              "vpslld zmm31, zmm31, 23",
              "6291054072f717",
              VectorOp.SHIFT,
              ZMM,
              6,
              31,
              new Vector(31),
              23),
          vector(
              "vpaddd zmm29, zmm29, [rsi+64]",
              "62611540fe6e01",
              VectorOp.ADD_INTS,
              ZMM,
              29,
              29,
              RSI.at(64)),
          vector(
              "vpaddd ymm13, ymm13, ymm2",
              "c46115feea",
              VectorOp.ADD_INTS,
              YMM,
              13,
              13,
              new Vector(2)),
          vector(
              "vcvtdq2ps ymm1, ymm9", "c4c17c5bc9", VectorOp.FROM_INTS, YMM, 1, 0, new Vector(9)),
          vector(
              "vcvtps2dq zmm24, zmm2", "62617d485bc2", VectorOp.TO_INTS, ZMM, 24, 0, new Vector(2)),
          vector(
              "vpmovzxbd zmm1, [rsi+32]",
              "62f27d48314e02",
              VectorOp.LOAD_UNSIGNED_BYTES,
              ZMM,
              1,
              0,
              RSI.at(32)),
          vector(
              "vpmovsxbd ymm1, [rsi+8]",
              "c4e27d214e08",
              VectorOp.LOAD_SIGNED_BYTES,
              YMM,
              1,
              0,
              RSI.at(8)),
          vector(
              "vpmovdb [rax+48]{k1}, zmm19",
              "62e27e49315803",
              VectorOp.STORE_BYTES,
              MASKED_ZMM,
              19,
              0,
              RAX.at(48)),
          vector(
              "vmaskmovps [rax+32], ymm15, ymm4",
              "c4e2052e6020",
              VectorOp.STORE_SELECTED,
              YMM,
              4,
              15,
              RAX.at(32)),
          vector(
              "vmovq [rax+8], xmm10", "c46179d65008", VectorOp.STORE_LONG, XMM, 10, 0, RAX.at(8)),
          vector(
              "vpextrb [rax+3], xmm10, 3",
              "c4637914500303",
              VectorOp.STORE_BYTE,
              XMM,
              10,
              0,
              RAX.at(3),
              3),
          vector(
              "vpackssdw xmm1, xmm1, xmm15",
              "c4c1716bcf",
              VectorOp.PACK_INTS,
              XMM,
              1,
              1,
              new Vector(15)),
          vector(
              "vpacksswb xmm9, xmm9, xmm9",
              "c4413163c9",
              VectorOp.PACK_SIGNED_SHORTS,
              XMM,
              9,
              9,
              new Vector(9)),
          vector(
              "vpackuswb xmm2, xmm2, xmm2",
              "c4e16967d2",
              VectorOp.PACK_UNSIGNED_SHORTS,
              XMM,
              2,
              2,
              new Vector(2)),
          vector(
              "vshufps zmm29, zmm4, zmm4, 177",
              "62615c48c6ecb1",
              VectorOp.SHUFFLE,
              ZMM,
              29,
              4,
              new Vector(4),
              177),
          vector(
              "vinsertf128 ymm2, ymm2, [rsi+16], 1",
              "c4e36d18561001",
              VectorOp.INSERT_HALF,
              YMM,
              2,
              2,
              RSI.at(16),
              1),
          vector(
              "vextractf128 xmm15, ymm3, 1",
              "c4c37d19df01",
              VectorOp.EXTRACT_HALF,
              YMM,
              3,
              0,
              new Vector(15),
              1),
          vector(
              "vperm2f128 ymm13, ymm4, ymm4, 1",
              "c4635d06ec01",
              VectorOp.SHUFFLE_HALVES,
              YMM,
              13,
              4,
              new Vector(4),
              1),
          vector(
              "vshuff32x4 zmm29, zmm4, zmm4, 78",
              "62635d4823ec4e",
              VectorOp.SHUFFLE_QUARTERS,
              ZMM,
              29,
              4,
              new Vector(4),
              78),
          vector("kmovw k1, [rax+2]", "c4e178904802", VectorOp.LOAD_MASK, XMM, 1, 0, RAX.at(2)));

  static List<Case> vectors() {
    return VECTORS;
  }

  static Stream<Case> scalars() {
    return Stream.of(
        new Case("mov r11, [rsp+8]", "4c8b5c2408", out -> out.emit(ScalarOp.LOAD, R11, RSP.at(8))),
        new Case(
            "mov [r12+4608], rax",
            "4989842400120000",
            out -> out.emit(ScalarOp.STORE, RAX, R12.at(4608))),
        new Case(
            "add [rsp+16], r14",
            "4c01742410",
            out -> out.emit(ScalarOp.ADD_TO, Place.Register.R14, RSP.at(16))),
        new Case(
            "sub rax, [rsi+8]", "482b4608", out -> out.emit(ScalarOp.SUBTRACT, RAX, RSI.at(8))),
        new Case("add rsi, r8", "4903f0", out -> out.emit(ScalarOp.ADD, RSI, R8)),
        new Case(
            "cmp rax, [rdi+72]", "483b4748", out -> out.emit(ScalarOp.COMPARE, RAX, RDI.at(72))),
        new Case("test rsi, rsi", "4885f6", out -> out.emit(ScalarOp.TEST, RSI, RSI)),
        new Case(
            "lea r8, [rsp+128]",
            "4c8d842480000000",
            out -> out.emit(ScalarOp.LOAD_ADDRESS, R8, RSP.at(128))),
        new Case(
            "imul rax, [r13-128]",
            "490faf4580",
            out -> out.emit(ScalarOp.MULTIPLY, RAX, R13.at(-128))),
        new Case(
            "lock xadd [rdi+64], rax",
            "f0480fc14740",
            out -> out.emit(ScalarOp.FETCH_AND_ADD, RAX, RDI.at(64))),
        new Case("mov eax, eax", "8bc0", out -> out.emit(ScalarOp.LOAD_INT, RAX, RAX)),
        new Case("dec r11", "49ffcb", out -> out.emit(Single.DECREMENT, R11)),
        new Case("shr rax, 1", "48d1e8", out -> out.emit(Single.HALVE, RAX)),
        new Case("call [rdi+16]", "ff5710", out -> out.emit(Single.CALL, RDI.at(16))),
        new Case("push qword ptr [r12+8]", "41ff742408", out -> out.emit(Single.PUSH, R12.at(8))),
        new Case("pop qword ptr [rsi+8]", "8f4608", out -> out.emit(Single.POP, RSI.at(8))),
        new Case(
            "prefetcht0 [rax+64]", "0f184840", out -> out.emit(Single.PREFETCH_TO_L1, RAX.at(64))),
        new Case(
            "prefetcht1 [r8+256]",
            "410f189000010000",
            out -> out.emit(Single.PREFETCH_TO_L2, R8.at(256))),
        new Case(
            "ldmxcsr [rdi+24]", "0fae5718", out -> out.emit(Single.LOAD_FLOAT_MODE, RDI.at(24))),
        new Case(
            "stmxcsr [rsp+8]", "0fae5c2408", out -> out.emit(Single.STORE_FLOAT_MODE, RSP.at(8))),
        new Case(
            "add qword ptr [rsp+16], -4096",
            "488144241000f0ffff",
            out -> out.emit(Immediate.ADD, RSP.at(16), -4096)),
        new Case("and rsp, -256", "4881e400ffffff", out -> out.emit(Immediate.AND, RSP, -256)),
        new Case("mov r11, 7", "49c7c307000000", out -> out.emit(Immediate.SET, R11, 7)));
  }

  @ParameterizedTest
  @MethodSource({"vectors", "scalars"})
  void encodes(Case expected) {
    Assembler out = new Assembler();
    expected.instruction.accept(out);
    assertThat(hex(out)).isEqualTo(padded(expected.bytes));
  }

  @Test
  void jumpsForwardAndBack() {
    Assembler out = new Assembler();
    Label top = out.place(new Label());
    Label end = new Label();
    out.jump(Condition.ALWAYS, end);
    out.jump(Condition.ZERO, top);
    out.jump(Condition.NOT_ZERO, end);
    out.jump(Condition.NO_CARRY, top);
    out.jump(Condition.LESS, end);
    out.jump(Condition.NOT_LESS, top);
    out.clearUpperLanes();
    out.place(end);
    out.ret();
    assertThat(hex(out))
        .isEqualTo(
            padded(
                "e9210000000f84f5ffffff0f85150000000f83e9ffffff0f8c090000000f8dddffffffc5f877c3"));
  }

  @Test
  void poolsEachConstantOnceAfterTheCode() {
    Assembler out = new Assembler();
    out.constant(7);
    out.emit(VectorOp.ROUND, YMM, new Vector(1), new Vector(0), out.constant(1, -1), 8);
    out.emit(
        VectorOp.ADD, ZMM, new Vector(2), new Vector(2), out.constant(7), Assembler.NO_IMMEDIATE);
    assertThat(hex(out))
        .isEqualTo(
            padded("c4e37d080d760000000862f16c4858152c000000")
                + padded("07")
                + padded("01000000ffffffff"));
  }

  @Test
  void refusesRegisterThatAvx2Lacks() {
    Vector low = new Vector(0);
    assertThatIllegalArgumentException()
        .isThrownBy(
            () ->
                new Assembler()
                    .emit(VectorOp.ADD, YMM, low, low, new Vector(16), Assembler.NO_IMMEDIATE));
  }

  @Test
  void refusesJumpToNowhere() {
    Assembler out = new Assembler();
    out.jump(Condition.ALWAYS, new Label());
    assertThatIllegalStateException().isThrownBy(out::finish);
  }

  private static String hex(Assembler out) {
    return HexFormat.of().formatHex(out.finish());
  }

  /** Fills a cache line with zeros. */
  private static String padded(String hex) {
    return hex + "0".repeat(128 - hex.length());
  }
}
