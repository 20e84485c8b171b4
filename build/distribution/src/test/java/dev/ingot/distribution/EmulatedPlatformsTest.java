package dev.ingot.distribution;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.distribution.Installation.Result;
import dev.ingot.ir.graph.Evaluator;
import dev.ingot.ir.text.GraphParser;
import dev.ingot.tensor.Npy;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.Tolerance;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.api.io.TempDir;

/**
 * Runs the archives for ARM64 and Windows under QEMU and Wine, with a jar that was compiled here.
 * {@code .ci/install-platforms} fills the folder that INGOT_PLATFORMS names.
 */
@EnabledIfEnvironmentVariable(named = "INGOT_PLATFORMS", matches = ".+")
class EmulatedPlatformsTest {
  private static final String RUN =
      " run net.jar --input x.npy --output-dir out --plan --threads 3";

  /** Without JIT kernels, oneDNN and its OpenMP have to load. */
  private static final String ON_ONEDNN = "INGOT_JAVA_OPTS+=' -Dingot.routines=false'\n";

  private static final String GRAPH =
      """
      graph net(x: f32[n, 3, 12, 12]) -> (y) {
        param stem: f32[32, 3, 3, 3] = glorot(seed=1)
        param depthwise: f32[32, 1, 3, 3] = glorot(seed=2)
        param grouped: f32[8, 4, 4, 7, 3] = glorot(seed=3)
        param head: f32[10, 480] = glorot(seed=4)
        a = relu(conv(x, stem, pads=[1, 1, 1, 1]))
        b = gelu(conv(a, depthwise, groups=32, pads=[1, 1, 1, 1]))
        c = conv(reshape(b, shape=[n, 8, 4, 12, 12]), grouped, groups=2)
        y = linear(reshape(c, shape=[n, 480]), head)
      }
      """;

  private static final String WINDOWS =
      """
      export WINEPREFIX=$INGOT_PLATFORMS/wine WINEDEBUG=-all WINEDLLOVERRIDES=mscoree,mshtml=
      export JAVA_HOME=Z:$INGOT_PLATFORMS/windows-x86_64/Library/lib/jvm
      export WINEPATH=Z:${ROOT//\\//\\\\}\\\\bin
      ingot() { wine cmd /c ingot.cmd "$@" </dev/null; }
      """;

  @TempDir Path folder;

  @Test
  void arm64RunsAModelOnNeon() throws Exception {
    runsAModel(
        new Installation(folder, "linux-arm64"),
        "JAVA_HOME=$INGOT_PLATFORMS/linux-arm64 ingot",
        "ingot_\\w*neon");
  }

  @Test
  void windowsRunsAModelAndAJobThroughItsLauncher() throws Exception {
    Installation windows = new Installation(folder, "windows-x86_64");
    runsAModel(windows, WINDOWS + "ingot", "ingot_\\w*avx");

    windows.output(WINDOWS + "ingot job \"Z:$ROOT/samples/flowers/score.conf\"");
    assertThat(windows.root().resolve("samples/target/scores")).isNotEmptyDirectory();
    assertThat(windows.output(WINDOWS + "ingot classpath").strip().split(";"))
        .allMatch(jar -> jar.matches("Z:.*\\\\lib\\\\runtime\\\\.*\\.jar"))
        .anyMatch(jar -> jar.endsWith("-windows-x86_64.jar"));
    windows.output(
        "tar -xzf \"$ARCHIVES\"/ingot-spark-%s.tar.gz -C ..".formatted(Installation.VERSION));
    assertThat(windows.output(WINDOWS + "ingot classpath --spark"))
        .matches("(?s)Z:[^;]*ingot-spark-[^;]*;.*ingot-cli-.*");
    assertThat(windows.run(WINDOWS + "ingot job score.conf --spark local").err())
        .contains("starts through spark-submit");
    assertThat(windows.run(WINDOWS + "ingot generate absent.onnx --tokens 1").status())
        .isEqualTo(2);
    assertThat(windows.run(WINDOWS + "JAVA_HOME=Z:/absent ingot --version").err())
        .contains("set JAVA_HOME");
  }

  private void runsAModel(Installation there, String launcher, String jitKernel) throws Exception {
    float[] pixels = new float[2 * 3 * 12 * 12];
    Random random = new Random(1);
    for (int i = 0; i < pixels.length; i++) {
      pixels[i] = random.nextFloat(-10, 10);
    }
    Tensor x = Tensor.of(pixels, 2, 3, 12, 12);
    Npy.write(there.work().resolve("x.npy"), x);
    Files.writeString(there.work().resolve("net.ir"), GRAPH);
    Installation here = new Installation(folder);
    here.output("cd '%s' && ingot compile net.ir -o net.jar".formatted(there.work()));

    Tensor expected = Evaluator.run(GraphParser.parse(GRAPH), Map.of("x", x)).get("y");
    assertThat(planOfRightRun(there, launcher, expected)).containsPattern(jitKernel);
    assertThat(planOfRightRun(there, ON_ONEDNN + launcher, expected))
        .doesNotContainPattern(jitKernel);
  }

  private static String planOfRightRun(Installation there, String launcher, Tensor expected)
      throws Exception {
    Result result = there.run(launcher + RUN);
    assertThat(result.status()).as(result.err()).isZero();
    String plan = result.out() + result.err();
    assertThat(plan).doesNotContain("cannot be loaded", "java:reference");
    Path output = there.work().resolve("out/y.npy");
    assertThat(Tolerance.standard().mismatch(expected, Npy.read(output))).isEmpty();
    Files.delete(output);
    return plan;
  }
}
