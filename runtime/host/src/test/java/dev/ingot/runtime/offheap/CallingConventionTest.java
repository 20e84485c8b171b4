package dev.ingot.runtime.offheap;

import static dev.ingot.runtime.isa.Place.Register.R3;
import static dev.ingot.runtime.isa.Place.Register.R4;
import static dev.ingot.runtime.isa.Place.Register.R5;
import static dev.ingot.runtime.isa.Place.Register.R6;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.ingot.runtime.cpu.HostCpu;
import dev.ingot.runtime.ffi.NativeFunction;
import dev.ingot.runtime.isa.CallingConvention;
import dev.ingot.runtime.isa.CodeBuffer;
import dev.ingot.runtime.isa.Isa;
import dev.ingot.runtime.isa.Place.Register;
import dev.ingot.runtime.isa.Place.Vector;
import dev.ingot.runtime.isa.ScalarEmitter;
import dev.ingot.runtime.isa.VectorEmitter;
import dev.ingot.runtime.x86.Avx2Vectors;
import dev.ingot.runtime.x86.X86Scalars;
import java.nio.IntBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.function.BiConsumer;
import org.junit.jupiter.api.Test;

/** Calls generated code as Windows does, on any x86 system, and looks at what it must preserve. */
class CallingConventionTest {
  private static final int FRAME_BYTES = 5120;
  private static final int SLOT_BYTES = 32;
  private static final int SLOTS = 32;
  private static final int MARK = 0x1234;

  /**
   * RSI, RDI and R12 to R15. RBX holds the address of the results, which shows that it survives.
   */
  private static final List<Register> GENERAL =
      List.of(R5, R6, Register.R11, Register.R12, Register.R13, Register.R14);

  @Test
  void preservesTheRegistersOfWindows() {
    assumeTrue(HostCpu.isa().filter(isa -> isa.includes(Isa.AVX2)).isPresent(), "it needs AVX2");
    try (ExecutableMemory callee =
            function(CallingConvention.WINDOWS, CallingConventionTest::spoilAll);
        ExecutableMemory caller =
            function(HostCpu.callingConvention(), CallingConventionTest::callAndReport);
        NativeMemory memory = new NativeMemory(SLOTS * SLOT_BYTES)) {
      IntBuffer slots = memory.span().buffer(0, SLOTS * SLOT_BYTES).asIntBuffer();
      int[] marks = new int[slots.capacity()];
      Arrays.setAll(marks, i -> MARK + i);
      slots.put(0, marks);
      new NativeFunction(caller.address()).call(memory.span().address(), callee.address());

      int[] after = new int[marks.length];
      slots.get(0, after);
      for (int slot = 0; slot < 16; slot++) {
        // Windows preserves 64 bits of a general register, and the low 128 of a vector.
        int first = slot * SLOT_BYTES / Integer.BYTES;
        int copy = first + 16 * SLOT_BYTES / Integer.BYTES;
        int ints = slot < GENERAL.size() ? 2 : 4;
        assertThat(Arrays.copyOfRange(after, copy, copy + ints))
            .as("slot %d", slot)
            .isEqualTo(Arrays.copyOfRange(marks, first, first + ints));
      }
    }
  }

  /** Fills the registers from the first 16 slots, and stores them in the others after the call. */
  private static void callAndReport(ScalarEmitter scalar, VectorEmitter vector) {
    for (int slot = 0; slot < 16; slot++) {
      if (slot < GENERAL.size()) {
        scalar.load(GENERAL.get(slot), R3.at((long) slot * SLOT_BYTES));
      } else {
        vector.load(new Vector(slot), R3.at((long) slot * SLOT_BYTES));
      }
    }
    scalar.call(R4);
    for (int slot = 0; slot < 16; slot++) {
      if (slot < GENERAL.size()) {
        scalar.store(R3.at((16L + slot) * SLOT_BYTES), GENERAL.get(slot));
      } else {
        vector.store(R3.at((16L + slot) * SLOT_BYTES), new Vector(slot), Isa.AVX2.lanes());
      }
    }
  }

  private static void spoilAll(ScalarEmitter scalar, VectorEmitter vector) {
    Arrays.stream(Register.values())
        .filter(register -> register != Register.SP)
        .forEach(register -> scalar.set(register, 0));
    for (int number = 0; number < Isa.AVX2.registers(); number++) {
      vector.clear(new Vector(number));
    }
    for (int offset = 0; offset < FRAME_BYTES; offset += SLOT_BYTES) {
      vector.store(Register.SP.at(offset), new Vector(0), Isa.AVX2.lanes());
    }
  }

  private static ExecutableMemory function(
      CallingConvention convention, BiConsumer<ScalarEmitter, VectorEmitter> body) {
    CodeBuffer buffer = new CodeBuffer(Isa.AVX2.vectorBytes());
    ScalarEmitter scalar = new X86Scalars(buffer);
    scalar.enter(convention, FRAME_BYTES);
    body.accept(scalar, new Avx2Vectors(buffer));
    scalar.leave(convention, FRAME_BYTES);
    scalar.ret();
    return new ExecutableMemory(buffer.finish());
  }
}
