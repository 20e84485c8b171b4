package dev.ingot.benchmarks;

import dev.ingot.compiler.CompileOptions;
import dev.ingot.compiler.check.TestFolder;
import dev.ingot.compiler.flag.CompileFlag;
import dev.ingot.compiler.source.ModelFile;
import dev.ingot.ir.graph.Bindings;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.TensorType;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Npy;
import dev.ingot.tensor.Tensor;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The arguments that give a model, its inputs and their sizes. */
final class WorkloadFlags {
  @Parameters(index = "0", paramLabel = "MODEL", description = "An .onnx file or a test folder.")
  private Path path;

  @Option(
      names = "--input",
      paramLabel = "NAME=F.npy",
      description = "An input. One left out comes from the test folder, or is seeded random.")
  private Map<String, Path> files = new LinkedHashMap<>();

  @Option(names = "--dim", paramLabel = "NAME=SIZE", description = "Sets a symbolic size.")
  private List<String> dims = new ArrayList<>();

  @Option(
      names = "--shape",
      paramLabel = "INPUT=SIZES",
      description = "Sets the shape of an input, as in x=1,3,224,224.")
  private List<String> shapes = new ArrayList<>();

  /** Reads the model and its inputs, and settles each size but the {@code varied}. */
  Workload workload(Set<String> varied) {
    boolean isFolder = TestFolder.isAt(path);
    if (!isFolder && !path.toString().toLowerCase(Locale.ROOT).endsWith(".onnx")) {
      throw new IngotException(path + ": is neither an .onnx file nor a folder with a model.onnx");
    }
    TestFolder folder = new TestFolder(path);
    Path file = isFolder ? folder.model() : path;
    ModelFile model = ModelFile.read(file);
    Map<String, TensorType> types = model.inputs();
    Map<String, Tensor> samples = new HashMap<>();
    if (isFolder && !folder.dataSets().isEmpty()) {
      samples.putAll(folder.dataSets().get(0).inputs(types.keySet()));
    }
    Map<String, Tensor> given = new HashMap<>();
    files.forEach((name, npy) -> given.put(name, Npy.read(npy)));

    // Each source of sizes overrides those before it.
    Map<String, Dim> sizes = batchesOfOne(types);
    sizes.putAll(new Bindings(Map.of(), Map.of(), samples).resolve(types));
    sizes.putAll(new Bindings(Map.of(), Map.of(), given).resolve(types));
    sizes.putAll(flagged(types, varied));
    samples.putAll(given);
    Map<String, Long> settled = new TreeMap<>();
    sizes.forEach((symbol, size) -> settled.put(symbol, size.value()));
    settled.keySet().removeAll(varied);
    return new Workload(file, types, samples, model.constantsAmong(samples), settled);
  }

  private Map<String, Dim> flagged(Map<String, TensorType> types, Set<String> varied) {
    CompileOptions options = CompileOptions.defaults();
    for (String dim : dims) {
      options = CompileFlag.DIM.apply(options, dim, Path.of(""));
    }
    for (String shape : shapes) {
      options = CompileFlag.SHAPE.apply(options, shape, Path.of(""));
    }
    Map<String, Dim> sizes = options.bindings().resolve(types);
    for (String symbol : varied) {
      if (sizes.containsKey(symbol)) {
        throw new IngotException("the size " + symbol + " is both set and varied");
      }
      // This refuses a name that no input has, and lists those that there are.
      new Bindings(Map.of(symbol, 1L), Map.of(), Map.of()).resolve(types);
    }
    return sizes;
  }

  private static Map<String, Dim> batchesOfOne(Map<String, TensorType> types) {
    Map<String, Dim> sizes = new HashMap<>();
    for (TensorType type : types.values()) {
      if (type.rank() > 1) {
        type.size(0).symbolName().ifPresent(symbol -> sizes.put(symbol, Dim.ONE));
      }
    }
    return sizes;
  }
}
