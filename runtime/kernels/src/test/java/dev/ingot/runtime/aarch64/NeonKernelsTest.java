package dev.ingot.runtime.aarch64;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.runtime.isa.CallingConvention;
import dev.ingot.runtime.isa.Isa;
import dev.ingot.runtime.jit.Epilogue;
import dev.ingot.runtime.jit.JitKernel;
import dev.ingot.runtime.jit.Strides;
import dev.ingot.runtime.jit.Taps;
import dev.ingot.runtime.jit.TaskDispatcher;
import dev.ingot.runtime.jit.gemm.GemmKernel;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * What can be told of NEON's kernels from their code alone, on any machine.
 *
 * <p>By {@code llvm-mca} 19, the inner loops of the matmul and the convolution keep over 99% of a
 * Neoverse N1's multiply-add slots busy, if their data is in the first-level cache.
 */
class NeonKernelsTest {
  /** A Neoverse N1 begins so many multiply-adds of vectors in a cycle. */
  private static final int PEAK = 2;

  @ParameterizedTest(name = "{0}")
  @CsvSource({
    "matmul,                    16, 1, 1,  384",
    "matmul with far rows,      16, 1, 1, 3072",
    "narrow matmul,             12, 1, 1,  384",
    "3 × 3 convolution,         16, 3, 1,   64",
    "strided 3 × 3 convolution, 16, 3, 2,  512"
  })
  void keepsTheMultipliersBusy(String what, int columns, int taps, int stride, int channels) {
    List<String> loop =
        innerLoop(Llvm.disassemble(gemm(columns, taps, stride, channels).assemble(Isa.NEON)));
    long products = loop.stream().filter(line -> line.startsWith("fmla")).count();
    double share = products / (PEAK * Llvm.cycles(loop));
    assertThat(share).isBetween(0.85, 1.0);
  }

  @Test
  void leavesTheRegisterThatAppleReserves() {
    for (JitKernel kernel :
        List.of(new TaskDispatcher(CallingConvention.UNIX), gemm(4, 7, 2, 1 << 16))) {
      assertThat(Llvm.disassemble(kernel.assemble(Isa.NEON)))
          .isNotEmpty()
          .noneMatch(line -> line.matches(".*\\b[xw]18\\b.*"));
    }
  }

  /** Returns the kernel for the largest tile, which prefetches a line of weights in each turn. */
  private static JitKernel gemm(int columns, int taps, int stride, int channels) {
    long rowBytes = (long) columns * Float.BYTES;
    return GemmKernel.of(
            GemmKernel.maxRows(Isa.NEON, columns),
            columns,
            taps,
            new Taps(taps, stride, 1, 0, Integer.MAX_VALUE),
            channels,
            new Strides(0, (long) channels * Float.BYTES, Float.BYTES),
            rowBytes,
            64,
            Epilogue.storing(new Strides(0, rowBytes, Float.BYTES)))
        .jitKernel();
  }

  /** Returns the instructions up to the first jump back, from its target on. */
  private static List<String> innerLoop(List<String> code) {
    String back =
        code.stream().filter(line -> line.matches("b\\.ne\\s+#-\\d+")).findFirst().orElseThrow();
    int end = code.indexOf(back);
    return code.subList(end + Integer.parseInt(back.substring(back.indexOf('#') + 1)) / 4, end + 1);
  }
}
