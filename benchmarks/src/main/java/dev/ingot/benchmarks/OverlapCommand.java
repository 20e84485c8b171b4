package dev.ingot.benchmarks;

import dev.ingot.codegen.jar.ModelJar;
import dev.ingot.compiler.offload.OffloadFile;
import dev.ingot.compiler.source.SampleInputs;
import dev.ingot.ir.graph.Bindings;
import dev.ingot.ir.graph.Graph;
import dev.ingot.runtime.LoadOptions;
import dev.ingot.runtime.Model;
import dev.ingot.runtime.offload.Offload;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.Tolerance;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** Holds one jar both offloaded and in memory, so the machine must have room for its weights. */
@Command(
    name = "overlap",
    description = "Times an offloaded call against its reading and its computing alone.")
final class OverlapCommand implements Callable<Integer> {
  /** A batch whose time in memory is that of computing, and not of fetching the weights. */
  private static final int TRIAL_BATCH = 128;

  @Parameters(paramLabel = "X.jar", description = "A compiled model.")
  private Path jar;

  @Option(
      names = "--offload",
      paramLabel = "F.json",
      required = true,
      description = "The settings.")
  private Path settings;

  @Option(names = "--symbol", paramLabel = "NAME", description = "The batch's size. By default, n.")
  private String symbol = "n";

  @Option(names = "--rounds", paramLabel = "N", description = "By default, 5.")
  private int rounds = 5;

  @Option(
      names = "--threads",
      paramLabel = "N",
      description = "For each call. By default, all cores.")
  private int threads = LoadOptions.defaults().threads();

  @Spec private CommandSpec spec;

  @Override
  public Integer call() {
    if (rounds < 1) {
      throw new IngotException("--rounds must be at least 1, but is " + rounds);
    }
    Offload offload = OffloadFile.read(settings);
    ModelJar model = ModelJar.open(jar);
    LoadOptions options = LoadOptions.defaults().withThreads(threads);
    try (Model offloaded = model.load(options.withOffload(offload));
        Model inMemory = model.load(options.withOffload(Offload.NONE))) {
      return compare(model.graph(), offloaded, inMemory, spec.commandLine().getOut());
    }
  }

  private int compare(Graph graph, Model offloaded, Model inMemory, PrintWriter out) {
    Map<String, Tensor> one = inputs(graph, 1);
    Map<String, Tensor> trial = inputs(graph, TRIAL_BATCH);
    offloaded.run(one);
    inMemory.run(trial);
    long batch = Math.round(TRIAL_BATCH * seconds(offloaded, one) / seconds(inMemory, trial));
    Map<String, Tensor> inputs = inputs(graph, Math.max(1, batch));
    Map<String, Tensor> expected = inMemory.run(inputs);
    Map<String, Tensor> actual = offloaded.run(inputs);
    for (Map.Entry<String, Tensor> output : expected.entrySet()) {
      Tensor other = Objects.requireNonNull(actual.get(output.getKey()));
      Optional<String> mismatch = Tolerance.standard().mismatch(output.getValue(), other);
      if (mismatch.isPresent()) {
        out.println("output " + output.getKey() + ": " + mismatch.get());
        return Main.MISMATCH;
      }
    }
    out.println(Hardware.describe());
    out.printf(
        "%s=%d; the results are %s%n",
        symbol, Math.max(1, batch), expected.equals(actual) ? "equal" : "within tolerance");
    List<Double> ratios = new ArrayList<>();
    for (int round = 0; round < rounds; round++) {
      double reading = seconds(offloaded, one);
      double both = seconds(offloaded, inputs);
      double computing = seconds(inMemory, inputs);
      ratios.add(both / Math.max(reading, computing));
      out.printf(
          Locale.ROOT, "reading %.3f s, computing %.3f s, both %.3f s%n", reading, computing, both);
    }
    Series.Spread ratio = Series.Spread.of(ratios);
    out.printf(
        Locale.ROOT,
        "both take %.2f times the longer (%.2f to %.2f)%n",
        ratio.median(),
        ratio.least(),
        ratio.most());
    return Main.SUCCESS;
  }

  private Map<String, Tensor> inputs(Graph graph, long batch) {
    return SampleInputs.complete(
        graph, Map.of(), new Bindings(Map.of(symbol, batch), Map.of(), Map.of()));
  }

  private static double seconds(Model model, Map<String, Tensor> inputs) {
    long start = System.nanoTime();
    model.run(inputs);
    return (double) (System.nanoTime() - start) / 1e9;
  }
}
