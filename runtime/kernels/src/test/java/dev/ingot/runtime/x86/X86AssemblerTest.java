package dev.ingot.runtime.x86;

import static dev.ingot.runtime.x86.X86Assembler.Width.YMM;
import static dev.ingot.runtime.x86.X86Assembler.Width.ZMM;
import static dev.ingot.runtime.x86.X86Registers.R11;
import static dev.ingot.runtime.x86.X86Registers.R12;
import static dev.ingot.runtime.x86.X86Registers.R13;
import static dev.ingot.runtime.x86.X86Registers.R8;
import static dev.ingot.runtime.x86.X86Registers.RAX;
import static dev.ingot.runtime.x86.X86Registers.RDI;
import static dev.ingot.runtime.x86.X86Registers.RSI;
import static dev.ingot.runtime.x86.X86Registers.RSP;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.ingot.runtime.isa.CodeBuffer;
import dev.ingot.runtime.isa.Label;
import dev.ingot.runtime.isa.Place.Vector;
import dev.ingot.runtime.x86.ScalarOpcode.Immediate;
import dev.ingot.runtime.x86.ScalarOpcode.Single;
import dev.ingot.runtime.x86.X86Assembler.Condition;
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
class X86AssemblerTest {
  private final CodeBuffer buffer = new CodeBuffer(64);
  private final X86Assembler out = new X86Assembler(buffer);

  record Case(String text, String bytes, Consumer<X86Assembler> instruction) {
    @Override
    public String toString() {
      return text;
    }
  }

  static List<Case> vectors() {
    return VectorEncodings.ALL;
  }

  static Stream<Case> scalars() {
    return Stream.of(
        new Case(
            "mov r11, [rsp+8]", "4c8b5c2408", out -> out.emit(ScalarOpcode.LOAD, R11, RSP.at(8))),
        new Case(
            "mov [r12+4608], rax",
            "4989842400120000",
            out -> out.emit(ScalarOpcode.STORE, RAX, R12.at(4608))),
        new Case(
            "add [rsp+16], r14",
            "4c01742410",
            out -> out.emit(ScalarOpcode.ADD_TO, X86Registers.R14, RSP.at(16))),
        new Case(
            "sub rax, [rsi+8]", "482b4608", out -> out.emit(ScalarOpcode.SUBTRACT, RAX, RSI.at(8))),
        new Case("add rsi, r8", "4903f0", out -> out.emit(ScalarOpcode.ADD, RSI, R8)),
        new Case(
            "cmp rax, [rdi+72]",
            "483b4748",
            out -> out.emit(ScalarOpcode.COMPARE, RAX, RDI.at(72))),
        new Case(
            "cmp eax, [rdi+4]",
            "3b4704",
            out -> out.emit(ScalarOpcode.COMPARE_INT, RAX, RDI.at(4))),
        new Case("cmova rsi, r8", "490f47f0", out -> out.emit(ScalarOpcode.LOAD_IF_ABOVE, RSI, R8)),
        new Case("test rsi, rsi", "4885f6", out -> out.emit(ScalarOpcode.TEST, RSI, RSI)),
        new Case(
            "lea r8, [rsp+128]",
            "4c8d842480000000",
            out -> out.emit(ScalarOpcode.LOAD_ADDRESS, R8, RSP.at(128))),
        new Case(
            "imul rax, [r13-128]",
            "490faf4580",
            out -> out.emit(ScalarOpcode.MULTIPLY, RAX, R13.at(-128))),
        new Case(
            "lock xadd [rdi+64], rax",
            "f0480fc14740",
            out -> out.emit(ScalarOpcode.FETCH_AND_ADD, RAX, RDI.at(64))),
        new Case("mov eax, eax", "8bc0", out -> out.emit(ScalarOpcode.LOAD_INT, RAX, RAX)),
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
    expected.instruction.accept(out);
    assertThat(hex()).isEqualTo(padded(expected.bytes));
  }

  @Test
  void jumpsForwardAndBack() {
    Label top = out.place(new Label());
    Label end = new Label();
    out.jump(Condition.ALWAYS, end);
    out.jump(Condition.ZERO, top);
    out.jump(Condition.NOT_ZERO, end);
    out.jump(Condition.NO_CARRY, top);
    out.jump(Condition.LESS, end);
    out.jump(Condition.LESS, top);
    out.clearUpperLanes();
    out.place(end);
    out.ret();
    assertThat(hex())
        .isEqualTo(
            padded(
                "e9210000000f84f5ffffff0f85150000000f83e9ffffff0f8c090000000f8cddffffffc5f877c3"));
  }

  @Test
  void poolsEachConstantOnceAfterTheCode() {
    buffer.constant(7);
    out.emit(VectorOpcode.ROUND, YMM, new Vector(1), new Vector(0), buffer.constant(1, -1), 8);
    out.emit(
        VectorOpcode.ADD,
        ZMM,
        new Vector(2),
        new Vector(2),
        buffer.constant(7),
        X86Assembler.NO_IMMEDIATE);
    assertThat(hex())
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
                out.emit(
                    VectorOpcode.ADD, YMM, low, low, new Vector(16), X86Assembler.NO_IMMEDIATE));
  }

  @Test
  void refusesJumpToNowhere() {
    out.jump(Condition.ALWAYS, new Label());
    assertThatIllegalStateException().isThrownBy(buffer::finish);
  }

  private String hex() {
    return HexFormat.of().formatHex(buffer.finish());
  }

  /** Fills a cache line with zeros. */
  private static String padded(String hex) {
    return hex + "0".repeat(128 - hex.length());
  }
}
