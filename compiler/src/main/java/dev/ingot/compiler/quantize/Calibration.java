package dev.ingot.compiler.quantize;

import dev.ingot.compiler.check.TestFolder;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.type.Dim;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Npy;
import dev.ingot.tensor.NpyFormat;
import dev.ingot.tensor.Tensor;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * Sample inputs that are typical of a model's use. Files are read one sample at a time.
 *
 * <pre>{@code
 * Calibration.in(Path.of("crops"))
 * Calibration.of(List.of(Map.of("x", first), Map.of("x", second)))
 * }</pre>
 */
public final class Calibration {
  /** Something that holds one sample or several. It is read given the model's declared inputs. */
  private record Entry(String name, BiFunction<Set<String>, Graph, Map<String, Tensor>> reader) {}

  private final List<Entry> entries;

  private Calibration(List<Entry> entries) {
    this.entries = entries;
  }

  /** Takes samples that are in memory, each with a tensor for every input. */
  public static Calibration of(List<Map<String, Tensor>> samples) {
    if (samples.isEmpty()) {
      throw new IngotException("calibration needs at least one sample");
    }
    return new Calibration(
        IntStream.range(0, samples.size())
            .mapToObj(i -> new Entry("sample " + i, (declared, graph) -> samples.get(i)))
            .toList());
  }

  /**
   * Takes the samples in a folder. Each is a {@code test_data_set_N} folder, a folder with a {@code
   * NAME.npy} for every input, or an {@code .npy} file for a model of one input.
   */
  public static Calibration in(Path folder) {
    if (!Files.isDirectory(folder)) {
      throw new IngotException(
          folder + (Files.exists(folder) ? ": calibration data is a folder" : ": no such folder"));
    }
    List<Entry> entries = new ArrayList<>();
    for (Path path : list(folder)) {
      if (holds(path, "input_\\d+\\.pb")) {
        TestFolder.DataSet set = new TestFolder.DataSet(path);
        entries.add(
            new Entry(path.toString(), (declared, graph) -> only(set.inputs(declared), graph)));
      } else if (holds(path, ".*\\.npy")) {
        entries.add(new Entry(path.toString(), (declared, graph) -> named(path, graph)));
      } else if (path.toString().endsWith(".npy")) {
        entries.add(new Entry(path.toString(), (declared, graph) -> single(path, graph)));
      }
    }
    if (entries.isEmpty()) {
      throw new IngotException(
          folder
              + ": holds no samples; expected .npy files, folders of NAME.npy, or test_data_set_N/input_K.pb");
    }
    return new Calibration(entries);
  }

  /**
   * Passes each sample to {@code action}, and puts its name before any fault that arises.
   *
   * @param declared all inputs of the model's file, of which {@code graph} may have bound some
   */
  void forEach(Set<String> declared, Graph graph, Consumer<Map<String, Tensor>> action) {
    for (Entry entry : entries) {
      Map<String, Tensor> inputs = entry.reader.apply(declared, graph);
      try {
        inputs.forEach(Calibration::checkFinite);
        calls(inputs, graph).forEach(action);
      } catch (IngotException e) {
        throw new IngotException(entry.name + ": " + e.getMessage(), e);
      }
    }
  }

  /** Where a lone input has a batch axis, its sample may lack it, or stack several of size 1. */
  private static List<Map<String, Tensor>> calls(Map<String, Tensor> inputs, Graph graph) {
    Node input = graph.inputs().size() == 1 ? graph.inputs().get(0) : null;
    Tensor given = input == null || inputs.size() != 1 ? null : inputs.get(input.name());
    if (input == null || given == null || input.type().rank() == 0) {
      return List.of(inputs);
    }
    int rank = input.type().rank();
    Dim batch = input.type().size(0);
    boolean lacksBatch = given.rank() == rank - 1 && (batch.is(1) || !batch.isConstant());
    boolean stacked = given.rank() == rank && batch.is(1) && given.size(0) > 1;
    if (!lacksBatch && !stacked) {
      return List.of(inputs);
    }
    long[] shape =
        LongStream.concat(LongStream.of(1), Arrays.stream(given.shape()).skip(stacked ? 1 : 0))
            .toArray();
    int size = Tensor.elementCount(shape);
    return IntStream.range(0, stacked ? (int) given.size(0) : 1)
        .mapToObj(i -> Map.of(input.name(), given.range(i * size, size).reshape(shape)))
        .toList();
  }

  private static void checkFinite(String name, Tensor tensor) {
    for (int i = 0; tensor.elementType().isFloat() && i < tensor.elementCount(); i++) {
      if (!Double.isFinite(tensor.getDouble(i))) {
        throw new IngotException(
            "input %s has %s at element %d".formatted(name, tensor.getDouble(i), i));
      }
    }
  }

  private static Map<String, Tensor> only(Map<String, Tensor> tensors, Graph graph) {
    Map<String, Tensor> inputs = new HashMap<>(tensors);
    inputs.keySet().retainAll(names(graph));
    return inputs;
  }

  private static Map<String, Tensor> single(Path file, Graph graph) {
    if (graph.inputs().size() != 1) {
      throw new IngotException(
          "%s: the model has the inputs %s, so each sample is a folder with a NAME.npy for each"
              .formatted(file, names(graph)));
    }
    return Map.of(graph.inputs().get(0).name(), read(file, graph.inputs().get(0)));
  }

  private static Tensor read(Path file, Node input) {
    return NpyFormat.asWanted(Npy.readExact(file), input.type().element());
  }

  private static Map<String, Tensor> named(Path folder, Graph graph) {
    Map<String, Tensor> inputs = new HashMap<>();
    List<Path> files = list(folder);
    for (String name : names(graph)) {
      String wanted = name.replace('/', '_') + ".npy";
      Path file =
          files.stream()
              .filter(path -> String.valueOf(path.getFileName()).equals(wanted))
              .findFirst()
              .orElseThrow(
                  () ->
                      new IngotException(folder + ": has no " + wanted + " for the input " + name));
      inputs.put(name, read(file, graph.node(name).orElseThrow()));
    }
    return inputs;
  }

  private static List<String> names(Graph graph) {
    return graph.inputs().stream().map(Node::name).toList();
  }

  private static boolean holds(Path folder, String pattern) {
    return Files.isDirectory(folder)
        && list(folder).stream()
            .anyMatch(file -> String.valueOf(file.getFileName()).matches(pattern));
  }

  private static List<Path> list(Path folder) {
    try (Stream<Path> paths = Files.list(folder)) {
      return paths
          .filter(path -> !String.valueOf(path.getFileName()).startsWith("."))
          .sorted()
          .toList();
    } catch (IOException e) {
      throw IngotException.reading(folder, e);
    }
  }
}
