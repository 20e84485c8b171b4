package dev.ingot.executor.train.step;

import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.runtime.table.TableSpec;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.limit.Limits;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Where each trained parameter lies in one flat array of floats. Gradients lie likewise. */
public final class FlatParameters {
  private final List<Node> parameters;

  /** Where each parameter starts, and then where the last ends. */
  private final int[] starts;

  FlatParameters(List<Node> parameters) {
    this.parameters = List.copyOf(parameters);
    long total = parameters.stream().mapToLong(FlatParameters::count).sum();
    if (total > Limits.ELEMENTS) {
      throw new IngotException(
          "%d elements of parameters are to be trained, but at most %d can be; a table has no such limit"
              .formatted(total, Limits.ELEMENTS));
    }
    starts = new int[parameters.size() + 1];
    for (int i = 0; i < parameters.size(); i++) {
      starts[i + 1] = starts[i] + count(parameters.get(i));
    }
  }

  public List<Node> parameters() {
    return parameters;
  }

  public int size() {
    return starts[parameters.size()];
  }

  /** Returns the parameters as the parts of a dense table. */
  public List<TableSpec.Part> parts() {
    return parameters.stream().map(node -> new TableSpec.Part(node.name(), count(node))).toList();
  }

  public List<String> names() {
    return parameters.stream().map(Node::name).toList();
  }

  /** Returns for each parameter's name a tensor that shares its part of {@code flat}. */
  public Map<String, Tensor> views(Tensor flat) {
    Map<String, Tensor> views = new LinkedHashMap<>();

    for (int i = 0; i < parameters.size(); i++) {
      Node parameter = parameters.get(i);
      views.put(
          parameter.name(),
          flat.range(starts[i], count(parameter)).reshape(parameter.type().sizes()));
    }
    return views;
  }

  /** Returns the values that the parameters have in a graph. */
  public float[] valuesIn(Graph graph) {
    float[] flat = new float[size()];
    views(Tensor.of(flat, flat.length))
        .forEach((name, view) -> graph.node(name).orElseThrow().load().copyTo(view));
    return flat;
  }

  /** Names a parameter that has an element which is not finite, if there is any. */
  public Optional<String> notFinite(float[] flat) {
    for (int i = 0; i < parameters.size(); i++) {
      if (!isFinite(flat, starts[i], starts[i + 1])) {
        return Optional.of(parameters.get(i).name());
      }
    }
    return Optional.empty();
  }

  private static int count(Node parameter) {
    return (int) parameter.type().elementCount().value();
  }

  private static boolean isFinite(float[] values, int from, int to) {
    for (int i = from; i < to; i++) {
      if (!Float.isFinite(values[i])) {
        return false;
      }
    }
    return true;
  }
}
