package dev.ingot.cli;

import dev.ingot.cli.terminal.Terminal;
import dev.ingot.codegen.jar.ModelJar;
import dev.ingot.compiler.CompileOptions;
import dev.ingot.compiler.flag.CompileFlag;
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
import picocli.CommandLine.Option;

/** The flags of every subcommand that compiles. {@link CompileFlag} gives them their meaning. */
final class CompileFlags {
  private final Map<CompileFlag, List<String>> given = new EnumMap<>(CompileFlag.class);

  @Option(
      names = "--target",
      paramLabel = "TARGET",
      description = "Where the model runs: cpu, the default, cuda or cuda:N.")
  void target(String target) {
    given.put(CompileFlag.TARGET, List.of(target));
  }

  @Option(
      names = "--precision",
      paramLabel = "P",
      description =
          "What convolutions and matmuls may multiply in: f32, the default; bf16 on a CPU; tf32 or f16 on a GPU.")
  void precision(String precision) {
    given.put(CompileFlag.PRECISION, List.of(precision));
  }

  @Option(names = "--dim", paramLabel = "NAME=SIZE", description = "Fixes a symbolic size.")
  void dims(List<String> dims) {
    given.put(CompileFlag.DIM, List.copyOf(dims));
  }

  @Option(
      names = "--shape",
      paramLabel = "INPUT=SIZES",
      description = "Fixes the shape of an input, as in x=1,3,224,224.")
  void shapes(List<String> shapes) {
    given.put(CompileFlag.SHAPE, List.copyOf(shapes));
  }

  @Option(names = "--const", paramLabel = "INPUT=F.npy", description = "Makes an input a constant.")
  void constants(List<String> constants) {
    given.put(CompileFlag.CONST, List.copyOf(constants));
  }

  @Option(
      names = "--outputs",
      paramLabel = "NAME,...",
      description = "Cuts the model at these values, which become its outputs.")
  void outputs(List<String> names) {
    given.put(CompileFlag.OUTPUTS, names.isEmpty() ? List.of() : List.of(String.join(",", names)));
  }

  @Option(
      names = "--gradient",
      paramLabel = "LOSS",
      description = "Adds an output NAME.grad for each weight: the gradient of the mean of LOSS.")
  void gradient(String loss) {
    given.put(CompileFlag.GRADIENT, List.of(loss));
  }

  @Option(
      names = "--patterns",
      paramLabel = "F.pat",
      description = "Adds rules, which are tried first.")
  void patterns(List<String> files) {
    given.put(CompileFlag.PATTERNS, List.copyOf(files));
  }

  @Option(
      names = "--offload",
      paramLabel = "F.json",
      description = "Keeps parameters on disk or on the host, as DeepSpeed's offload_param says.")
  void offload(String file) {
    given.put(CompileFlag.OFFLOAD, List.of(file));
  }

  @Option(
      names = "--memory",
      paramLabel = "SIZE",
      description =
          "Offloads parameters to disk to stay within a size such as 512m, and prints the settings.")
  void memory(String size) {
    given.put(CompileFlag.MEMORY, List.of(size));
  }

  @Option(
      names = "--stop-after",
      paramLabel = "N",
      description = "Makes only the first N rewrites.")
  void stopAfter(String count) {
    given.put(CompileFlag.STOP_AFTER, List.of(count));
  }

  @Option(
      names = "--verify-rewrites",
      description = "Evaluates each rewrite, and names a rule that changes a result.")
  void verifyRewrites(boolean on) {
    given.put(CompileFlag.VERIFY_REWRITES, on ? List.of("") : List.of());
  }

  @Option(names = "-O0", description = "Makes none of the built-in rewrites.")
  void unoptimized(boolean on) {
    given.put(CompileFlag.UNOPTIMIZED, on ? List.of("") : List.of());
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
    ModelJar jar = openJar(file, /* sizesInputs= */ false);
    return jar.load(
        has(CompileFlag.OFFLOAD) || has(CompileFlag.MEMORY)
            ? withOffload(load, jar.graph(), err)
            : load);
  }

  /** Adds the offload that the flags ask of a compiled model, and passes on its notices. */
  LoadOptions withOffload(LoadOptions load, Graph placed, PrintWriter err) {
    Optional<ResolvedOffload> offload = options().resolveOffload(placed);
    offload.ifPresent(found -> found.notices().forEach(notice -> Terminal.note(err, notice)));
    return offload.map(found -> load.withOffload(found.settings())).orElse(load);
  }

  /**
   * Opens a compiled jar, and refuses each flag that could have no effect on it.
   *
   * @param sizesInputs whether the command makes inputs, to which sizes and shapes apply
   */
  ModelJar openJar(Path file, boolean sizesInputs) {
    given.forEach(
        (flag, values) -> {
          boolean applies =
              switch (flag) {
                case TARGET, OFFLOAD, MEMORY -> true;
                case DIM, SHAPE -> sizesInputs;
                default -> false;
              };
          if (!applies && !values.isEmpty()) {
            throw needsSource(file, flag.toString());
          }
        });
    ModelJar jar = ModelJar.open(file);
    if (has(CompileFlag.TARGET) && !options().target().equals(jar.target())) {
      throw new IngotException(
          "%s: is compiled for %s; another --target needs its source model"
              .formatted(file, jar.target() instanceof Device.Host ? "cpu" : jar.target()));
    }
    return jar;
  }

  boolean has(CompileFlag flag) {
    return given.containsKey(flag);
  }

  static IngotException needsSource(Path jar, String flag) {
    return new IngotException(jar + ": is compiled already; " + flag + " needs its source model");
  }
}
