package dev.ingot.compiler.profile;

import dev.ingot.compiler.CompileOptions;
import dev.ingot.compiler.Ingot;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.text.GraphParser;
import dev.ingot.runtime.LoadOptions;
import dev.ingot.runtime.Model;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import java.util.Comparator;
import java.util.Map;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;

/**
 * What this machine gives the kernels that suit it best.
 *
 * @param gigaflops the {@code f32} rate of a dense convolution that stays in cache
 * @param gigabytesPerSecond the rate of a pass over more memory than caches hold
 */
public record MachineLimits(double gigaflops, double gigabytesPerSecond) {
  /** A limit is the best of several short rounds, since anything else on the machine slows some. */
  private static final int ROUNDS = 10;

  private static final double ROUND_SECONDS = 0.03;

  /** A 2 × 2 window has no Winograd form, so all its multiplications are done. */
  private static final String ARITHMETIC =
      """
      graph arithmetic(x: f32[2, 128, 26, 26]) -> (y) {
        param w: f32[128, 128, 2, 2] = glorot(seed=1)
        y = conv(x, w)
      }""";

  private static final String MEMORY = "graph memory(x: f32[32, 1048576]) -> (y) { y = relu(x) }";

  /** Measures both, on the threads that {@code options} give. That takes a few seconds. */
  public static MachineLimits measure(LoadOptions options) {
    return new MachineLimits(
        best(ARITHMETIC, Profile.StepTime::gigaflops, options),
        best(MEMORY, Profile.StepTime::gigabytesPerSecond, options));
  }

  private static double best(
      String text, ToDoubleFunction<Profile.StepTime> rate, LoadOptions options) {
    Graph graph = GraphParser.parse(text);
    try (Model model = Ingot.compile(graph, CompileOptions.defaults()).load(options)) {
      // Neither rate depends on the values, and drawing 128 MB of them takes seconds.
      Map<String, Tensor> inputs =
          Map.of("x", Tensor.zeros(ElementType.F32, graph.inputs().get(0).type().sizes()));
      return Stream.generate(() -> Profile.measure(model, inputs, ROUND_SECONDS))
          .limit(ROUNDS)
          .flatMap(profile -> profile.rows().stream())
          .max(Comparator.comparingDouble(rate))
          .map(rate::applyAsDouble)
          .orElseThrow();
    }
  }
}
