package dev.ingot.cli;

import dev.ingot.codegen.jar.ModelJar;
import dev.ingot.compiler.CompileOptions;
import dev.ingot.compiler.flag.Flag;
import dev.ingot.compiler.offload.ResolvedOffload;
import dev.ingot.compiler.source.ModelFile;
import dev.ingot.ir.graph.Device;
import dev.ingot.ir.graph.Graph;
import dev.ingot.runtime.LoadOptions;
import dev.ingot.runtime.Model;
import dev.ingot.tensor.IngotException;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import picocli.CommandLine.Option;

/** The flags of every subcommand that compiles. {@link Flag} gives them their meaning. */
final class CompileFlags {
  private final Map<Flag, List<String>> given = new EnumMap<>(Flag.class);

  @Option(
      names = "--target",
      paramLabel = "TARGET",
      description = "Where the model runs: cpu, the default, cuda or cuda:N.")
  void target(String target) {
    given.put(Flag.TARGET, List.of(target));
  }

  @Option(
      names = "--precision",
      paramLabel = "P",
      description =
          "What convolutions and matmuls may multiply in: f32, the default; bf16 on a CPU; tf32 or f16 on a GPU.")
  void precision(String precision) {
    given.put(Flag.PRECISION, List.of(precision));
  }

  @Option(names = "--dim", paramLabel = "NAME=SIZE", description = "Fixes a symbolic size.")
  void dims(List<String> dims) {
    given.put(Flag.DIM, List.copyOf(dims));
  }

  @Option(
      names = "--shape",
      paramLabel = "INPUT=SIZES",
      description = "Fixes the shape of an input, as in x=1,3,224,224.")
  void shapes(List<String> shapes) {
    given.put(Flag.SHAPE, List.copyOf(shapes));
  }

  @Option(names = "--const", paramLabel = "INPUT=F.npy", description = "Makes an input a constant.")
  void constants(List<String> constants) {
    given.put(Flag.CONST, List.copyOf(constants));
  }

  @Option(
      names = "--outputs",
      paramLabel = "NAME,...",
      description = "Cuts the model at these values, which become its outputs.")
  void outputs(List<String> names) {
    given.put(Flag.OUTPUTS, names.isEmpty() ? List.of() : List.of(String.join(",", names)));
  }

  @Option(
      names = "--gradient",
      paramLabel = "LOSS",
      description = "Adds an output NAME.grad for each weight: the gradient of the mean of LOSS.")
  void gradient(String loss) {
    given.put(Flag.GRADIENT, List.of(loss));
  }

  @Option(
      names = "--patterns",
      paramLabel = "F.pat",
      description = "Adds rules, which are tried first.")
  void patterns(List<String> files) {
    given.put(Flag.PATTERNS, List.copyOf(files));
  }

  @Option(
      names = "--offload",
      paramLabel = "F.json",
      description = "Keeps parameters on disk or on the host, as DeepSpeed's offload_param says.")
  void offload(String file) {
    given.put(Flag.OFFLOAD, List.of(file));
  }

  @Option(
      names = "--memory",
      paramLabel = "SIZE",
      description =
          "Offloads parameters to disk to stay within a size such as 512m, and prints the settings.")
  void memory(String size) {
    given.put(Flag.MEMORY, List.of(size));
  }

  @Option(
      names = "--stop-after",
      paramLabel = "N",
      description = "Makes only the first N rewrites.")
  void stopAfter(String count) {
    given.put(Flag.STOP_AFTER, List.of(count));
  }

  @Option(
      names = "--verify-rewrites",
      description = "Evaluates each rewrite, and names a rule that changes a result.")
  void verifyRewrites(boolean on) {
    given.put(Flag.VERIFY_REWRITES, on ? List.of("") : List.of());
  }

  @Option(names = "-O0", description = "Makes none of the built-in rewrites.")
  void unoptimized(boolean on) {
    given.put(Flag.UNOPTIMIZED, on ? List.of("") : List.of());
  }

  CompileOptions options() {
    CompileOptions options = CompileOptions.defaults();
    for (var flag : given.entrySet()) {
      for (String value : flag.getValue()) {
        options = flag.getKey().apply(options, value, Path.of(""));
      }
    }
    return options;
  }

  /** Loads a jar, or compiles and loads any other model, with no inputs in view. */
  Model load(Path file, LoadOptions load, PrintWriter err) {
    if (!ModelArgument.isJar(file)) {
      CompileOptions options = options();
      return ModelArgument.compile(ModelFile.read(file, options.outputs()), options, err)
          .load(load);
    }
    checkSuitJar(file, Set.of(Flag.TARGET, Flag.OFFLOAD, Flag.MEMORY));
    checkTarget(file);
    ModelJar jar = ModelJar.open(file);
    return jar.load(
        has(Flag.OFFLOAD) || has(Flag.MEMORY) ? withOffload(load, jar.graph(), err) : load);
  }

  /** Adds the offload that the flags ask of a compiled model, and passes on its notices. */
  LoadOptions withOffload(LoadOptions load, Graph placed, PrintWriter err) {
    Optional<ResolvedOffload> offload = options().resolveOffload(placed);
    offload.ifPresent(found -> ModelArgument.note(found.notices(), err));
    return offload.map(found -> load.withOffload(found.settings())).orElse(load);
  }

  /** Refuses a target other than the one that the jar was made for. */
  void checkTarget(Path jar) {
    Device built = ModelJar.open(jar).target();
    if (given.containsKey(Flag.TARGET) && !options().target().equals(built)) {
      throw new IngotException(
          "%s: is compiled for %s; another --target needs its source model"
              .formatted(jar, built instanceof Device.Host ? "cpu" : built));
    }
  }

  /** Refuses each flag that could have no effect on a jar, which is any but the {@code allowed}. */
  void checkSuitJar(Path jar, Set<Flag> allowed) {
    given.forEach(
        (flag, values) -> {
          if (!values.isEmpty() && !allowed.contains(flag)) {
            throw needsSource(jar, flag.toString());
          }
        });
  }

  boolean has(Flag flag) {
    return given.containsKey(flag);
  }

  static IngotException needsSource(Path jar, String flag) {
    return new IngotException(jar + ": is compiled already; " + flag + " needs its source model");
  }
}
