package dev.ingot.compiler.check;

import dev.ingot.compiler.onnx.OnnxTensor;
import dev.ingot.compiler.source.ModelFile;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jetbrains.annotations.ApiStatus;

/** A {@code model.onnx} beside {@code test_data_set_N/input_K.pb} and {@code output_K.pb} files. */
public record TestFolder(Path path) {
  private static final String MODEL = "model.onnx";

  /** Tells whether {@code path} is a folder with a {@code model.onnx}. */
  public static boolean isAt(Path path) {
    return Files.isRegularFile(path.resolve(MODEL));
  }

  /** Returns {@code path} if it is a test folder, and else those below it, by name. */
  public static List<TestFolder> findAll(Path path) {
    if (!Files.isDirectory(path)) {
      throw new IngotException(path + (Files.exists(path) ? ": is no folder" : ": no such folder"));
    }
    List<TestFolder> found = new ArrayList<>();
    collect(path, 4, found);
    if (found.isEmpty()) {
      throw new IngotException(path + ": neither it nor any folder in it has a " + MODEL);
    }
    return found;
  }

  private static void collect(Path path, int depth, List<TestFolder> found) {
    if (isAt(path)) {
      found.add(new TestFolder(path));
    } else if (depth > 0 && Files.isDirectory(path)) {
      list(path).forEach(child -> collect(child, depth - 1, found));
    }
  }

  public String name() {
    return fileName(path.toAbsolutePath().normalize());
  }

  public Path model() {
    return path.resolve(MODEL);
  }

  /** Returns the data sets in the order of their numbers. */
  public List<DataSet> dataSets() {
    return numbered(path, "test_data_set_\\d+").stream().map(DataSet::new).toList();
  }

  /** One call's inputs and the outputs expected of it. */
  public record DataSet(Path path) {
    public String name() {
      return fileName(path);
    }

    /** Reads the tensors for the inputs of these names. */
    public Map<String, Tensor> inputs(Collection<String> names) {
      return read("input", names);
    }

    /** Reads the tensors for those inputs that a model has kept. */
    @ApiStatus.Internal
    public Map<String, Tensor> inputs(ModelFile model) {
      Map<String, Tensor> inputs = inputs(model.declaredInputs());
      inputs.keySet().retainAll(model.inputs().keySet());
      return inputs;
    }

    /** As {@link #outputs}, for a model that is cut: further files may have other names. */
    Map<String, Tensor> someOutputs(Collection<String> names) {
      List<String> own = tensors("output").stream().map(OnnxTensor::name).toList();
      return outputs(own.containsAll(names) ? own : names);
    }

    /** Reads the tensors for the outputs of these names. */
    public Map<String, Tensor> outputs(Collection<String> names) {
      return read("output", names);
    }

    private List<OnnxTensor> tensors(String kind) {
      return numbered(path, kind + "_\\d+\\.pb").stream().map(OnnxTensor::read).toList();
    }

    /** Tensors go by their own names if they have exactly the wanted ones, and else by position. */
    private Map<String, Tensor> read(String kind, Collection<String> names) {
      List<OnnxTensor> tensors = tensors(kind);
      if (tensors.size() != names.size()) {
        throw new IngotException(
            "%s: has %d %s files, but the model has %d: %s"
                .formatted(path, tensors.size(), kind, names.size(), names));
      }
      List<String> own = tensors.stream().map(OnnxTensor::name).toList();
      List<String> order = own.containsAll(names) ? own : List.copyOf(names);
      Map<String, Tensor> byName = new LinkedHashMap<>();
      names.forEach(name -> byName.put(name, tensors.get(order.indexOf(name)).tensor()));
      return byName;
    }
  }

  /** Lists the entries that match, in the order of the number that is all they differ in. */
  private static List<Path> numbered(Path folder, String pattern) {
    return list(folder).stream()
        .filter(entry -> fileName(entry).matches(pattern))
        .sorted(Comparator.comparing(entry -> fileName(entry).length()))
        .toList();
  }

  private static List<Path> list(Path folder) {
    try (Stream<Path> entries = Files.list(folder)) {
      return entries.sorted().toList();
    } catch (IOException e) {
      throw IngotException.reading(folder, e);
    }
  }

  private static String fileName(Path path) {
    return Objects.requireNonNullElse(path.getFileName(), path).toString();
  }
}
