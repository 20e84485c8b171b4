package dev.ingot.cli;

import dev.ingot.compiler.CompileOptions;
import dev.ingot.compiler.source.ModelFile;
import dev.ingot.compiler.source.SampleInputs;
import dev.ingot.ir.graph.Bindings;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.type.TensorType;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Npy;
import dev.ingot.tensor.NpyFormat;
import dev.ingot.tensor.Tensor;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The inputs of a call, for the subcommands that run one or show its plan. */
final class InputFlags {
  /**
   * What a source model is called with.
   *
   * @param options have as constants the given inputs that must be so
   * @param inputs the other given ones
   */
  record Given(CompileOptions options, Map<String, Tensor> inputs) {}

  @Option(
      names = "--input",
      paramLabel = "INPUT=F.npy",
      description =
          "An input, whose name a model of one input does not need. One left out comes from the test folder, or is seeded random.")
  private List<String> inputs = new ArrayList<>();

  boolean areGiven() {
    return !inputs.isEmpty();
  }

  /** Returns the inputs of the flags, each of which must have its name. */
  Map<String, Tensor> named() {
    return givenInputs(Map.of());
  }

  /** Returns every input of a compiled model. Random ones have the {@code fixed} sizes. */
  Map<String, Tensor> forJar(Graph placed, Bindings fixed) {
    Map<String, TensorType> declared = new LinkedHashMap<>();
    placed.inputs().forEach(input -> declared.put(input.name(), input.type()));
    Map<String, Tensor> given = givenInputs(declared);
    return SampleInputs.complete(placed, given, fixed);
  }

  /** Returns the inputs of the flags, and else those of a test folder. */
  Given forSource(ModelArgument model, ModelFile file, CompileOptions options) {
    Map<String, Tensor> given = givenInputs(file.inputs());
    given
        .keySet()
        .removeIf(name -> file.declaredInputs().contains(name) && !file.inputs().containsKey(name));
    for (String name : options.bindings().constants().keySet()) {
      if (given.containsKey(name)) {
        throw new IngotException("input " + name + " is given by both --input and --const");
      }
    }
    model.testInputs(file).forEach(given::putIfAbsent);
    CompileOptions bound = options.withConstants(file.constantsAmong(given));
    given.keySet().removeAll(bound.bindings().constants().keySet());
    return new Given(bound, given);
  }

  /** Reads the files of {@code --input}, for a model that has inputs of these types. */
  private Map<String, Tensor> givenInputs(Map<String, TensorType> types) {
    List<String> declared = List.copyOf(types.keySet());
    Map<String, Tensor> given = new HashMap<>();
    for (String input : inputs) {
      int sign = input.indexOf('=');
      if (sign < 0 && declared.size() != 1) {
        throw new IngotException(
            "--input %s: expected INPUT=F.npy%s"
                .formatted(
                    input, declared.isEmpty() ? "" : ", as the model has the inputs " + declared));
      }
      String name = sign < 0 ? declared.get(0) : input.substring(0, sign);
      if (given.put(name, read(input.substring(sign + 1), types.get(name))) != null) {
        throw new IngotException("--input gives " + name + " twice");
      }
    }
    return given;
  }

  private static Tensor read(String file, @Nullable TensorType wanted) {
    try {
      Path path = Path.of(file);
      return wanted == null
          ? Npy.read(path)
          : NpyFormat.asWanted(Npy.readExact(path), wanted.element());
    } catch (InvalidPathException e) {
      throw new IngotException("--input: " + e.getMessage(), e);
    }
  }
}
