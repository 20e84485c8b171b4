package dev.ingot.compiler.onnx.model;

import dev.ingot.compiler.onnx.proto.AttributeProto;
import dev.ingot.compiler.onnx.proto.FunctionProto;
import dev.ingot.compiler.onnx.proto.GraphProto;
import dev.ingot.compiler.onnx.proto.ModelProto;
import dev.ingot.compiler.onnx.proto.NodeProto;
import dev.ingot.compiler.onnx.proto.TensorProto;
import dev.ingot.compiler.onnx.proto.ValueInfoProto;
import dev.ingot.ir.list.Lists;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.limit.Limits;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.Stream;

/** Puts the bodies of a model's functions in place of their calls, and makes all names unique. */
final class Inliner {

  /**
   * What the nodes of one graph or one call see.
   *
   * @param names the unique name of each value that is defined here
   * @param outer the scope around a branch
   * @param arguments the attributes that the caller gives
   */
  private record NameScope(
      String prefix,
      Map<String, String> names,
      Optional<NameScope> outer,
      Map<String, AttributeProto> arguments,
      OptionalLong opset,
      int depth) {

    NameScope {
      if (depth > Limits.ONNX_SCOPES) {
        throw new IngotException(
            "functions and branches nest more than "
                + Limits.ONNX_SCOPES
                + " deep, or a function calls itself");
      }
    }

    Optional<String> find(String name) {
      return Optional.ofNullable(names.get(name))
          .or(() -> outer.flatMap(scope -> scope.find(name)));
    }
  }

  private final Map<String, FunctionProto> functions = new HashMap<>();
  private final Set<String> taken = new HashSet<>();
  private int nodeCount;
  private long byteCount;

  private Inliner(List<FunctionProto> functions) {
    functions.forEach(function -> this.functions.put(function.op(), function));
  }

  static OnnxGraph inline(ModelProto model) {
    Inliner inliner = new Inliner(model.functions());
    if (inliner.leastCount(model.graph().nodes(), new HashMap<>(), 0) > Limits.ONNX_NODES) {
      throw tooManyNodes();
    }
    NameScope scope =
        new NameScope("", new HashMap<>(), Optional.empty(), Map.of(), model.opset(), 0);
    return inliner.block(model.graph(), scope, List.of());
  }

  /**
   * Counts what {@code nodes} stand for without making it, and leaves out branches and recursion.
   */
  private double leastCount(List<NodeProto> nodes, Map<String, Double> counts, int depth) {
    double count = nodes.size();
    for (NodeProto node : nodes) {
      FunctionProto function = functions.get(node.op());
      if (function != null
          && depth < Limits.ONNX_SCOPES
          && counts.putIfAbsent(node.op(), 0.0) == null) {
        counts.put(node.op(), leastCount(function.nodes(), counts, depth + 1));
      }
      count += counts.getOrDefault(node.op(), 0.0);
    }
    return count;
  }

  private static IngotException tooManyNodes() {
    return new IngotException("the model has more than " + Limits.ONNX_NODES + " nodes");
  }

  /** Flattens a graph, after the {@code constants} that stand for a branch's initializers. */
  private OnnxGraph block(GraphProto graph, NameScope scope, List<NodeProto> constants) {
    Stream.concat(
            graph.inputs().stream().map(ValueInfoProto::name),
            graph.initializers().stream().filter(any -> constants.isEmpty()).map(TensorProto::name))
        .forEach(name -> scope.names.computeIfAbsent(name, this::fresh));
    List<OnnxNode> steps = new ArrayList<>();
    flatten(Lists.concat(constants, graph.nodes()), scope, Map.of(), steps);
    return OnnxGraph.schedule(
        graph.inputs().stream().map(input -> resolve(input.name(), scope, "an input")).toList(),
        steps,
        graph.outputs().stream()
            .map(output -> resolve(output.name(), scope, "an output"))
            .toList());
  }

  /** Appends steps for {@code nodes}, whose results take the names in {@code wishes} if any. */
  private void flatten(
      List<NodeProto> nodes, NameScope scope, Map<String, String> wishes, List<OnnxNode> steps) {
    for (NodeProto node : nodes) {
      for (String output : node.outputs()) {
        if (!output.isEmpty()) {
          String name =
              wishes.containsKey(output) ? wishes.get(output) : fresh(scope.prefix + output);
          if (scope.names.put(output, name) != null) {
            throw new IngotException(ErrorLocation.of("the value", output) + " is defined twice");
          }
        }
      }
    }
    for (NodeProto node : nodes) {
      OnnxNode step = step(node, scope);
      FunctionProto function = functions.get(node.op());
      if (function == null) {
        steps.add(withBranches(step, scope));
      } else {
        call(function, step, scope, steps);
      }
    }
  }

  private OnnxNode step(NodeProto node, NameScope scope) {
    List<String> outputs =
        node.outputs().stream().map(output -> scope.names.getOrDefault(output, "")).toList();
    String name =
        node.name().isEmpty()
            ? outputs.stream().filter(output -> !output.isEmpty()).findFirst().orElse(node.op())
            : scope.prefix + node.name();
    if (++nodeCount > Limits.ONNX_NODES) {
      throw tooManyNodes();
    }
    count(name.length() + node.inputs().size() + outputs.size() + node.attributes().size());
    String place = ErrorLocation.of("node", name);
    List<String> inputs =
        node.inputs().stream()
            .map(input -> input.isEmpty() ? input : resolve(input, scope, place))
            .toList();
    Map<String, AttributeProto> attributes = new LinkedHashMap<>();
    node.attributes()
        .forEach(
            (key, value) ->
                attributes.compute(
                    key,
                    (same, none) ->
                        value instanceof AttributeProto.Reference reference
                            ? scope.arguments.get(reference.name())
                            : value));
    // Only a function repeats its lists. Those of the main graph may be a large forest's.
    if (scope.depth > 0) {
      attributes.values().forEach(value -> count(listBytes(value)));
    }
    // A model of trees alone states no standard opset, and needs none.
    long stated = scope.opset.orElse(node.op().startsWith(Domains.ML) ? 1 : 0);
    int opset = (int) Math.min(Math.max(stated, 0), Integer.MAX_VALUE);
    return new OnnxNode(name, node.op(), opset, inputs, outputs, attributes, Map.of());
  }

  /** Each call of a function makes a tensor of such a list again. */
  private static int listBytes(AttributeProto value) {
    return value instanceof AttributeProto.Ints list
        ? Long.BYTES * list.values().size()
        : value instanceof AttributeProto.Reals list ? Float.BYTES * list.values().size() : 0;
  }

  private OnnxNode withBranches(OnnxNode step, NameScope scope) {
    Map<String, AttributeProto> attributes = new LinkedHashMap<>();
    Map<String, OnnxGraph> branches = new LinkedHashMap<>();
    step.attributes()
        .forEach(
            (key, value) -> {
              if (value instanceof AttributeProto.Subgraph subgraph) {
                branches.put(key, branch(subgraph.graph(), scope));
              } else {
                attributes.put(key, value);
              }
            });
    return new OnnxNode(
        step.name(), step.op(), step.opset(), step.inputs(), step.outputs(), attributes, branches);
  }

  private OnnxGraph branch(GraphProto graph, NameScope outer) {
    NameScope scope =
        new NameScope(
            outer.prefix,
            new HashMap<>(),
            Optional.of(outer),
            outer.arguments,
            outer.opset,
            outer.depth + 1);
    return block(graph, scope, graph.initializers().stream().map(Inliner::constant).toList());
  }

  private static NodeProto constant(TensorProto tensor) {
    Map<String, AttributeProto> value = Map.of("value", new AttributeProto.Data(tensor));
    return new NodeProto("", "Constant", List.of(), List.of(tensor.name()), value);
  }

  private void call(FunctionProto function, OnnxNode call, NameScope caller, List<OnnxNode> steps) {
    if (call.inputs().size() > function.inputs().size()
        || call.outputs().size() > function.outputs().size()) {
      throw new IngotException(
          call.place() + ": it has more inputs or outputs than the function " + function.op());
    }
    count(function.inputs().size() + function.defaults().size());
    Map<String, AttributeProto> arguments = new HashMap<>(function.defaults());
    arguments.putAll(call.attributes());
    OptionalLong opset = function.opset().isPresent() ? function.opset() : caller.opset;
    NameScope scope =
        new NameScope(
            call.name() + "/",
            new HashMap<>(),
            Optional.empty(),
            arguments,
            opset,
            caller.depth + 1);
    for (int i = 0; i < function.inputs().size(); i++) {
      scope.names.put(
          function.inputs().get(i), i < call.inputs().size() ? call.inputs().get(i) : "");
    }
    Map<String, String> results = new LinkedHashMap<>();
    Map<String, String> wishes = new HashMap<>();
    for (int i = 0; i < call.outputs().size(); i++) {
      if (!call.outputs().get(i).isEmpty()) {
        results.put(call.outputs().get(i), function.outputs().get(i));
        wishes.put(function.outputs().get(i), call.outputs().get(i));
      }
    }
    flatten(function.nodes(), scope, wishes, steps);
    // A function may return one of its inputs, or one value twice.
    results.forEach(
        (actual, formal) -> {
          String result = resolve(formal, scope, call.place());
          if (!result.equals(actual)) {
            steps.add(
                new OnnxNode(
                    call.name(),
                    "Identity",
                    1,
                    List.of(result),
                    List.of(actual),
                    Map.of(),
                    Map.of()));
          }
        });
  }

  private static String resolve(String name, NameScope scope, String reader) {
    return scope
        .find(name)
        .orElseThrow(
            () ->
                new IngotException(
                    reader + ": nothing defines " + ErrorLocation.of("the value", name)));
  }

  private String fresh(String wish) {
    count(wish.length() + 1);
    String name = wish;
    for (int suffix = taken.size(); !taken.add(name); suffix++) {
      name = wish + "#" + suffix;
    }
    return name;
  }

  private void count(int bytes) {
    byteCount += bytes;
    if (byteCount > Limits.ONNX_INLINED_BYTES) {
      throw new IngotException(
          "the model's names and lists take more than " + Limits.ONNX_INLINED_BYTES + " bytes");
    }
  }
}
