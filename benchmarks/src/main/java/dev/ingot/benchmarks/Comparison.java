package dev.ingot.benchmarks;

import dev.ingot.benchmarks.trial.Engine;
import dev.ingot.benchmarks.trial.Figure;
import dev.ingot.benchmarks.trial.Protocol;
import dev.ingot.benchmarks.trial.TrialFolder;
import dev.ingot.runtime.LoadOptions;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.Tolerance;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.apache.commons.io.file.PathUtils;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/**
 * A subcommand that compares Ingot with ONNX Runtime. It prepares inputs and a jar, alternates the
 * engines, checks their outputs and reports.
 */
abstract class Comparison implements Callable<Integer> {
  @Spec private CommandSpec spec;
  @Mixin private WorkloadFlags workloadFlags;

  @Parameters(
      index = "1..*",
      paramLabel = "FLAG",
      description = "After --, flags for `ingot compile`.")
  private List<String> compileFlags = new ArrayList<>();

  @Option(names = "--dynamic", description = "Leaves all sizes symbolic, for both engines.")
  private boolean dynamic;

  @Option(
      names = "--threads",
      paramLabel = "N",
      description = "Threads for each call. By default, all cores.")
  private int threads = LoadOptions.defaults().threads();

  @Option(names = "--rounds", paramLabel = "N", description = "How many rounds. By default, 5.")
  private int rounds = 5;

  @Option(
      names = "--min-cosine",
      paramLabel = "C",
      description = "Compares the outputs by cosine similarity, not by element.")
  private @Nullable Double cosine;

  @Option(names = "--json", description = "Prints one JSON object.")
  private boolean json;

  abstract Protocol.Mode mode();

  /** Returns how long to measure, in a mode that repeats one call. */
  double seconds() {
    return 0;
  }

  /** Returns the ways to use the threads. Where there are several, an engine's best counts. */
  List<Protocol.Threads> settings(int total) {
    return List.of(new Protocol.Threads(total, total, 1));
  }

  /** Returns for each call the sizes that change from call to call. */
  List<Map<String, Long>> calls() {
    return List.of(Map.of());
  }

  @Override
  public final Integer call() throws IOException, InterruptedException {
    if (rounds < 1) {
      throw new IngotException("--rounds must be at least 1, but is " + rounds);
    }
    Tolerance tolerance = cosine == null ? Tolerance.standard() : new Tolerance.Cosine(cosine);
    List<Map<String, Long>> calls = calls();
    Workload workload = workloadFlags.workload(calls.get(0).keySet());
    Map<Map<String, Long>, Integer> sets = new LinkedHashMap<>();
    calls.forEach(sizes -> sets.putIfAbsent(sizes, sets.size()));
    List<Protocol.Threads> settings =
        settings(LoadOptions.defaults().withThreads(threads).threads());
    Protocol protocol =
        new Protocol(
            mode(),
            settings.get(0),
            seconds(),
            dynamic ? Map.of() : workload.sizes(),
            calls.stream().map(sets::get).toList());
    TrialFolder exchange = new TrialFolder(Files.createTempDirectory("ingot-compare"));
    try {
      List<Protocol> protocols = settings.stream().map(protocol::with).toList();
      for (Map.Entry<Map<String, Long>, Integer> set : sets.entrySet()) {
        exchange.writeInputs(set.getValue(), workload.inputs(set.getKey()));
      }
      TrialLauncher launcher = new TrialLauncher(workload, exchange);
      launcher.compile(protocol.fixed(), compileFlags, err());
      ComparisonReport report = new ComparisonReport(workload, protocol);
      if (mode() == Protocol.Mode.COLD_START) {
        // An unmeasured round leaves both engines' files in the system's caches.
        runRound(0, launcher, protocols, new ComparisonReport(workload, protocol));
      }
      for (int round = 1; round <= rounds; round++) {
        err().printf("round %d of %d%n", round, rounds);
        runRound(round, launcher, protocols, report);
        mismatch(exchange, protocol, tolerance).ifPresent(report::differ);
      }
      spec.commandLine().getOut().println(json ? report.json() : report.text());
      return report.agrees() ? Main.SUCCESS : Main.MISMATCH;
    } finally {
      PathUtils.deleteDirectory(exchange.folder());
    }
  }

  /** The engines take turns at going first, so that a drift of the machine favours neither. */
  private static void runRound(
      int round, TrialLauncher launcher, List<Protocol> protocols, ComparisonReport report)
      throws IOException, InterruptedException {
    Engine[] engines = Engine.values();
    for (int turn = 0; turn < engines.length; turn++) {
      Engine engine = engines[(round + turn) % engines.length];
      Map<Figure, Double> best = new EnumMap<>(Figure.class);
      for (Protocol protocol : protocols) {
        launcher
            .run(engine, protocol)
            .forEach((figure, value) -> best.merge(figure, value, Math::min));
      }
      report.add(engine, best);
    }
  }

  private static Optional<String> mismatch(
      TrialFolder exchange, Protocol protocol, Tolerance tolerance) throws IOException {
    for (int set = 0; set < protocol.checkedSets(); set++) {
      Map<String, Tensor> expected = exchange.readOutputs(Engine.ONNX_RUNTIME, set);
      Map<String, Tensor> actual = exchange.readOutputs(Engine.INGOT, set);
      if (!expected.keySet().equals(actual.keySet())) {
        return Optional.of("expected " + expected.keySet() + ", but got " + actual.keySet());
      }
      for (Map.Entry<String, Tensor> output : actual.entrySet()) {
        Tensor wanted = Objects.requireNonNull(expected.get(output.getKey()));
        Optional<String> fault = tolerance.mismatch(wanted, output.getValue());
        if (fault.isPresent()) {
          return Optional.of(output.getKey() + ": " + fault.get());
        }
      }
    }
    return Optional.empty();
  }

  private PrintWriter err() {
    return spec.commandLine().getErr();
  }
}
