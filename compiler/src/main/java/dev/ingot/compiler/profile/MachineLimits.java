package dev.ingot.compiler.profile;

import dev.ingot.compiler.CompileOptions;
import dev.ingot.compiler.Ingot;
import dev.ingot.compiler.check.SampleInputs;
import dev.ingot.ir.graph.Bindings;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.text.GraphParser;
import dev.ingot.runtime.LoadOptions;
import dev.ingot.runtime.Model;
import java.util.Comparator;
import java.util.Map;

/**
 * What this machine gives the kernels that suit it best.
 *
 * @param gigaflops the {@code f32} rate of a dense convolution that stays in cache
 * @param gigabytesPerSecond the rate of a pass over more memory than caches hold
 */
public record MachineLimits(double gigaflops, double gigabytesPerSecond) {
  private static final double SECONDS = 0.3;

  private static final String ARITHMETIC =
      """
      graph arithmetic(x: f32[2, 128, 26, 26]) -> (y) {
        param w: f32[128, 128, 3, 3] = glorot(seed=1)
        y = conv(x, w)
      }""";

  private static final String MEMORY = "graph memory(x: f32[32, 1048576]) -> (y) { y = relu(x) }";

  /** Measures both, on the threads that {@code options} give. That takes about two seconds. */
  public static MachineLimits measure(LoadOptions options) {
    return new MachineLimits(
        mainStep(ARITHMETIC, options).gigaflops(), mainStep(MEMORY, options).gigabytesPerSecond());
  }

  private static Profile.Row mainStep(String text, LoadOptions options) {
    Graph graph = GraphParser.parse(text);
    try (Model model = Ingot.compile(graph, CompileOptions.defaults()).load(options)) {
      return Profile.measure(model, SampleInputs.complete(graph, Map.of(), Bindings.NONE), SECONDS)
          .rows()
          .stream()
          .max(Comparator.comparingLong(row -> row.step().operations()))
          .orElseThrow();
    }
  }
}
