package dev.ingot.compiler.cuda;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.codegen.cuda.Nvcc;
import dev.ingot.compiler.Compilation;
import dev.ingot.compiler.Ingot;
import dev.ingot.compiler.check.TestFolder;
import dev.ingot.compiler.inspect.Kernel;
import dev.ingot.ir.graph.Device;
import dev.ingot.runtime.gpu.GpuArchitecture;
import dev.ingot.tensor.Precision;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Assembles the kernels of the test folders under {@code -Dingot.models}, which takes minutes. */
@EnabledIfSystemProperty(
    named = "ingot.models",
    matches = ".+",
    disabledReason = "-Dingot.models names no folder of models")
class SpillTest {
  @TempDir Path scratch;

  static Stream<Path> models() {
    return TestFolder.findAll(Path.of(System.getProperty("ingot.models"))).stream()
        .map(TestFolder::model);
  }

  @ParameterizedTest
  @MethodSource("models")
  void noKernelSpillsAndNoMatmulStaysOnTheHost(Path model)
      throws IOException, InterruptedException {
    Nvcc nvcc = StandIn.requireNvcc();
    for (Precision precision : List.of(Precision.F32, Precision.TF32, Precision.F16)) {
      Compilation compiled = Ingot.compile(model, KernelCase.ON_GPU.withPrecision(precision));
      assertThat(compiled.inspection().graph().work())
          .filteredOn(node -> node.site().deviceOrHost() instanceof Device.Host)
          .extracting(node -> new Kernel(node).op())
          .doesNotContain("conv", "conv_transpose", "linear", "matmul", "attention");
      for (GpuArchitecture architecture : GpuArchitecture.values()) {
        assertThat(assemble(nvcc, compiled.cudaSource().orElseThrow(), architecture))
            .as("%s for %s", precision, architecture)
            .doesNotContain("spill");
      }
    }
  }

  private String assemble(Nvcc nvcc, String source, GpuArchitecture architecture)
      throws IOException, InterruptedException {
    Files.writeString(scratch.resolve("kernels.cu"), source);
    Process assembler =
        new ProcessBuilder(
                nvcc.program().toString(),
                "-std=c++17",
                "-fmad=false",
                "-cubin",
                "-arch=" + architecture,
                "-Xptxas=--warn-on-spills",
                "kernels.cu")
            .directory(scratch.toFile())
            .redirectErrorStream(true)
            .start();
    String report = new String(assembler.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
    assertThat(assembler.waitFor()).as(report).isZero();
    return report;
  }
}
