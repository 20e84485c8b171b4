package dev.ingot.compiler.cuda;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.codegen.cuda.Nvcc;
import dev.ingot.compiler.Ingot;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.text.GraphParser;
import dev.ingot.runtime.gpu.GpuArchitecture;
import dev.ingot.tensor.Precision;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

/**
 * NVIDIA's compiler takes what the stand-in runs. It is slow to start, so each test runs it once.
 */
class NvccTest {
  private final StringBuilder unit = new StringBuilder();

  @Test
  void compilesEachFamilyAndRoundsEachPointwiseOp() {
    Nvcc nvcc = StandIn.requireNvcc();
    KernelCase.all()
        .filter(family -> family.precision() == Precision.F32)
        .forEach(family -> add(family.name(), family.graph(), Precision.F32));
    Graph matmul = GraphParser.parse("graph g(x: f32[8, 8]) -> (y) { y = linear(x, x) }");
    add("tf32", matmul, Precision.TF32);
    add("f16", matmul, Precision.F16);
    Graph attention =
        GraphParser.parse("graph g(x: f32[1, 8, 8]) -> (y) { y = attention(x, x, x) }");
    add("tensor", attention, Precision.F16);
    add(
        "squares",
        GraphParser.parse("graph g(a: f32[1], b: f32[1]) -> (y) { y = sub(mul(a, a), mul(b, b)) }"),
        Precision.F32);

    String ptx =
        new String(
            nvcc.compile(unit.toString(), Set.of(), "k.ptx").get("k.ptx"), StandardCharsets.UTF_8);
    assertThat(code(ptx, "matmuls_conv")).contains("cp.async", "fma.rn.f32");
    assertThat(code(ptx, "tf32_")).contains("mma.sync.aligned.m16n8k8.");
    assertThat(code(ptx, "f16_linear"))
        .contains("ldmatrix", "mma.sync.aligned.m16n8k16.")
        .doesNotContain("cvt.rn.f16");
    assertThat(code(ptx, "tensor_attention")).contains("x4.trans", "mma.sync.aligned.m16n8k16.");
    // The driver, too, may fuse any product whose rounding is not spelled out.
    assertThat(code(ptx, "squares_")).contains("mul.rn.f32").doesNotContain("fma", "mul.f32");
  }

  @Test
  void assemblesTensorCoresAndCompressedWeightsForTuring() {
    Graph graph =
        GraphParser.parse(
            """
            graph g(x: f32[1, 32, 32], w: i32[8, 5]) -> (y) {
              y = compressed_linear(attention(x, x, x), w, levels="u4", channels=32, block=32, scales="f32")
            }
            """);
    add("turing", graph, Precision.F16);
    Map<String, byte[]> files =
        StandIn.requireNvcc().compile(unit.toString(), Set.of(GpuArchitecture.SM_75), "k.ptx");
    assertThat(files.get("k.sm_75.cubin")).startsWith(0x7f, 'E', 'L', 'F');
    assertThat(code(new String(files.get("k.ptx"), StandardCharsets.UTF_8), "turing_compressed"))
        .contains("ldmatrix", "mma.sync.aligned.m16n8k8.");
  }

  /** Adds a graph's kernels under a prefix. All graphs have the same skeletons before them. */
  private void add(String prefix, Graph graph, Precision precision) {
    String source =
        Ingot.compile(graph, KernelCase.ON_GPU.withPrecision(precision)).cudaSource().orElseThrow();
    int kernels = source.indexOf("\nstruct Op_");
    unit.append(unit.isEmpty() ? source.substring(0, kernels) : "");
    unit.append(source.substring(kernels).replaceAll("Op_|KERNEL\\(", "$0" + prefix + "_"));
  }

  private static String code(String ptx, String kernel) {
    int start = ptx.indexOf(".entry " + kernel);
    assertThat(start).as(kernel).isPositive();
    return ptx.substring(start, ptx.indexOf("\n}\n", start));
  }
}
