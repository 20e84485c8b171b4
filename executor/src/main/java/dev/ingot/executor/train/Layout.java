package dev.ingot.executor.train;

import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Limits;
import dev.ingot.tensor.Tensor;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Where each trained parameter lies in one flat array of floats. Gradients lie likewise. */
record Layout(List<Node> parameters) {
  Layout {
    parameters = List.copyOf(parameters);
    long total = parameters.stream().mapToLong(Layout::count).sum();
    if (total > Limits.ELEMENTS) {
      throw new IngotException(
          "%d elements of parameters are to be trained, but at most %d can be; a table has no such limit"
              .formatted(total, Limits.ELEMENTS));
    }
  }

  int size() {
    return parameters.stream().mapToInt(Layout::count).sum();
  }

  List<String> names() {
    return parameters.stream().map(Node::name).toList();
  }

  /** Returns for each parameter's name a tensor that shares its part of {@code flat}. */
  Map<String, Tensor> views(Tensor flat) {
    Map<String, Tensor> views = new LinkedHashMap<>();

    int start = 0;
    for (Node parameter : parameters) {
      views.put(
          parameter.name(), flat.range(start, count(parameter)).reshape(parameter.type().sizes()));
      start += count(parameter);
    }
    return views;
  }

  /** Returns the values that the parameters have in a graph. */
  float[] valuesIn(Graph graph) {
    float[] flat = new float[size()];
    views(Tensor.of(flat, flat.length))
        .forEach((name, view) -> graph.node(name).orElseThrow().load().copyTo(view));
    return flat;
  }

  /** Names a parameter that has an element which is not finite, if there is any. */
  Optional<String> notFinite(float[] flat) {
    int start = 0;
    for (Node parameter : parameters) {
      int end = start + count(parameter);
      if (!isFinite(flat, start, end)) {
        return Optional.of(parameter.name());
      }
      start = end;
    }
    return Optional.empty();
  }

  static int count(Node parameter) {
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
