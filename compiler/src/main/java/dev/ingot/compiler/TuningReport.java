package dev.ingot.compiler;

import dev.ingot.codegen.jar.ModelCode;
import dev.ingot.compiler.source.SampleInputs;
import dev.ingot.ir.graph.Bindings;
import dev.ingot.ir.graph.Graph;
import dev.ingot.runtime.Model;
import dev.ingot.runtime.ModelInternals;
import dev.ingot.runtime.tuning.Choices;
import dev.ingot.runtime.tuning.Tuning;
import dev.ingot.tensor.Tensor;
import java.util.Locale;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** What tuning a model has found. */
public final class TuningReport {
  private final Tuning tuning;

  /** The size that was taken for each symbol that neither an option nor an input gave. */
  private final SortedMap<String, Long> assumed;

  private TuningReport(Tuning tuning, SortedMap<String, Long> assumed) {
    this.tuning = tuning;
    this.assumed = assumed;
  }

  /** Loads the code of {@code graph} for as long as it takes to time its alternatives. */
  static TuningReport measure(ModelCode code, Graph graph, TuningOptions options) {
    Map<String, Tensor> inputs = SampleInputs.complete(graph, options.inputs(), Bindings.NONE);
    SortedMap<String, Long> assumed = sizes(graph, inputs);
    assumed.keySet().removeAll(sizes(graph, options.inputs()).keySet());
    try (Model model = code.load(options.load())) {
      return new TuningReport(ModelInternals.tune(model, inputs, options.progress()), assumed);
    }
  }

  private static SortedMap<String, Long> sizes(Graph graph, Map<String, Tensor> inputs) {
    SortedMap<String, Long> sizes = new TreeMap<>();
    new Bindings(Map.of(), Map.of(), inputs)
        .resolve(graph)
        .forEach((symbol, size) -> sizes.put(symbol, size.value()));
    return sizes;
  }

  Choices choices() {
    return tuning.choices();
  }

  /** Returns how many times as fast as the default plan the chosen one ran. */
  public double speedup() {
    return tuning.speedup();
  }

  /** Words the machine, the assumed sizes, each change and the gain, a line for each. */
  public String summary() {
    StringBuilder text = new StringBuilder("tuned for " + tuning.choices().machine() + "\n");
    if (!assumed.isEmpty()) {
      String sizes =
          assumed.entrySet().stream().map(String::valueOf).collect(Collectors.joining(", "));
      text.append("  assuming " + sizes + "; --dim, --shape or a test folder gives other sizes\n");
    }
    tuning.changes().forEach(change -> text.append("  " + describe(change) + "\n"));
    double millis = (double) tuning.defaultNanos() / 1e6;
    String outcome =
        tuning.changes().isEmpty()
            ? String.format(Locale.ROOT, "nothing clearly beats the default plan's %.3f ms", millis)
            : String.format(
                Locale.ROOT,
                "%.2f times as fast as the default plan's %.3f ms",
                tuning.speedup(),
                millis);
    return text + "  " + outcome + "\n";
  }

  private static String describe(Tuning.Change change) {
    int more = change.nodes().size() - 1;
    String where =
        more < 0
            ? "the whole plan"
            : change.nodes().get(0) + (more > 0 ? " and " + more + " more like it" : "");
    return change.chosen() + " instead of " + change.estimated() + " for " + where;
  }
}
