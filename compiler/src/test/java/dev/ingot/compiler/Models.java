package dev.ingot.compiler;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.ir.text.GraphParser;
import dev.ingot.runtime.Model;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.Tolerance;
import java.util.Map;

/** What the compiler's tests share. Every rewrite that they cause is checked. */
public final class Models {
  public static final CompileOptions CHECKED = CompileOptions.defaults().withVerifiedRewrites(true);

  private Models() {}

  public static Compilation compile(String graph) {
    return Ingot.compile(GraphParser.parse(graph), CHECKED);
  }

  public static Map<String, Tensor> run(Compilation compilation, Map<String, Tensor> inputs) {
    try (Model model = compilation.load()) {
      return model.run(inputs);
    }
  }

  public static void assertClose(
      Map<String, Tensor> expected, Map<String, Tensor> actual, String context) {
    assertThat(actual.keySet()).containsExactlyElementsOf(expected.keySet());
    expected.forEach(
        (name, tensor) ->
            assertThat(Tolerance.standard().mismatch(tensor, actual.get(name)))
                .as("%s in %s", name, context)
                .isEmpty());
  }
}
