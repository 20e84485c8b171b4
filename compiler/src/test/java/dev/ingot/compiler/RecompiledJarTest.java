package dev.ingot.compiler;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ingot.codegen.jar.ModelJar;
import dev.ingot.runtime.Model;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Compiles today's jars again. Those of earlier releases are tried in the module contracts. */
class RecompiledJarTest {
  @TempDir Path folder;

  /** Many nodes spread the recording over nested classes. */
  @ParameterizedTest
  @ValueSource(ints = {1, 250})
  void keepsTheSizeCheckOfNodeThatRewritesRemoved(int nodes) {
    StringBuilder text = new StringBuilder("graph g(w: f32[m], x: f32[n]) -> (y) {\n");
    text.append("pairs = reshape(x, shape=[min(n / 2, 2 * m + 1), 2])\n");
    text.append("s0 = reshape(pairs, shape=[n])\n");
    for (int i = 0; i < nodes; i++) {
      text.append("s%d = softmax(s%d, axis=0)\n".formatted(i + 1, i));
    }
    text.append("y = neg(s%d)\n}".formatted(nodes));
    Path jar = folder.resolve("g.jar");
    Ingot.compile("g.ir", text.toString(), CompileOptions.defaults()).writeJar(jar);
    assertThat(ModelJar.open(jar).graph().node("pairs")).isEmpty();

    try (Model model = Ingot.compile(jar).load()) {
      assertThat(model.outputShapes(inputs(1, 6)).get("y")).containsExactly(6);
      assertThatThrownBy(() -> model.run(inputs(1, 5))).hasMessageContaining("node pairs: reshape");
      assertThatThrownBy(() -> model.run(inputs(1, 8))).hasMessageContaining("node pairs: reshape");
    }
  }

  private static Map<String, Tensor> inputs(long m, long n) {
    return Map.of("w", Tensor.zeros(ElementType.F32, m), "x", Tensor.zeros(ElementType.F32, n));
  }
}
