package dev.ingot.codegen.cuda;

import dev.ingot.ir.graph.Device;
import dev.ingot.ir.graph.Node;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Collects the reasons for the decisions about each node on the GPU, until a step covers the node.
 * One without a step of its own, such as a view or a parameter, is covered by its first reader's.
 */
final class GpuRemarks {
  /** The kinds of decision, with one of which each reason starts. */
  enum Decision {
    ALGORITHM,
    LAYOUT,
    INLINE,
    F16,
    VIEW,
    TRANSFER,
    PLACEMENT,
    FALLBACK;

    /** Words a reason. A node among the arguments is quoted by its name. */
    String reason(String template, Object... arguments) {
      Object[] words =
          Stream.of(arguments)
              .map(argument -> argument instanceof Node node ? "`" + node.name() + "`" : argument)
              .toArray();
      return name().toLowerCase(Locale.ROOT) + ": " + String.format(Locale.ROOT, template, words);
    }
  }

  private final Map<Node, List<String>> pending = new HashMap<>();
  private final Set<Node> covered = new HashSet<>();

  void add(Node node, Decision kind, String template, Object... arguments) {
    pending.computeIfAbsent(node, any -> new ArrayList<>()).add(kind.reason(template, arguments));
  }

  /** Explains the step that computes {@code last}, with all that it reads and no step covers. */
  GpuStep.Explain cover(Node last) {
    Deque<Node> nodes = new ArrayDeque<>();
    Deque<Node> unvisited = new ArrayDeque<>(List.of(last));
    covered.add(last);
    while (!unvisited.isEmpty()) {
      Node node = unvisited.pop();
      nodes.push(node);
      node.operands().stream()
          .filter(operand -> operand.site().deviceOrHost() instanceof Device.Cuda)
          .filter(covered::add)
          .forEach(unvisited::push);
    }
    return new GpuStep.Explain(
        nodes.stream().map(Node::name).toList(),
        nodes.stream()
            .flatMap(node -> pending.getOrDefault(node, List.of()).stream())
            .distinct()
            .toList());
  }
}
