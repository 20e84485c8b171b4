package dev.ingot.patterns.rewrite;

import static dev.ingot.patterns.Remark.quote;

import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.graph.Walk;
import dev.ingot.ir.op.Conversion;
import dev.ingot.ir.op.Movement;
import dev.ingot.patterns.rewrite.Match.Rejected;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** The conditions that every patch must meet, so that no rule has to remember them. */
final class Safety {
  private final Graph graph;
  private final Patch patch;

  /** The old nodes that the replacements read. */
  private final Set<Node> read;

  private Safety(Graph graph, Patch patch) {
    this.graph = graph;
    this.patch = patch;
    this.read =
        Walk.ancestry(patch.replacements().values(), graph::contains).stream()
            .flatMap(node -> node.operands().stream())
            .collect(Collectors.toUnmodifiableSet());
  }

  /** Returns the first reason not to apply {@code patch}. */
  static Optional<Rejected> objection(Graph graph, Patch patch) {
    Safety safety = new Safety(graph, patch);
    return safety.stillNeeded().or(safety::changedType).or(safety::differentSite).or(safety::cycle);
  }

  /** Swallowed work that something else needs would be done twice. */
  private Optional<Rejected> stillNeeded() {
    Set<Node> going = new HashSet<>(patch.replacements().keySet());
    boolean grew = true;
    while (grew) {
      grew =
          going.addAll(
              patch.swallowed().stream().filter(node -> need(node, going).isEmpty()).toList());
    }
    Set<Node> swallowed = new HashSet<>(going);
    swallowed.addAll(patch.swallowed());
    if (patch.swallowed().stream().allMatch(node -> going.contains(node) || isFree(node))) {
      return Optional.empty();
    }
    // Blame the node that is needed from outside the patch, not those that it keeps alive in turn.
    return patch.swallowed().stream()
        .flatMap(node -> need(node, swallowed).map(need -> Rejected.apartFrom(node, need)).stream())
        .findFirst();
  }

  /** A kernel absorbs these at no cost, so one that stays for other readers wastes nothing. */
  private static boolean isFree(Node node) {
    return !node.isWork() || node.is(Movement.TRANSPOSE) || node.is(Conversion.DEQUANTIZE);
  }

  /** Says what needs {@code node} besides the nodes that are {@code going}. */
  private Optional<String> need(Node node, Set<Node> going) {
    if (graph.isOutput(node)) {
      return Optional.of(quote(node) + " is also a graph output");
    }
    if (read.contains(node)) {
      return Optional.of(quote(node) + " is read twice, and would no longer be stored");
    }
    return graph.uses(node).stream()
        .map(Graph.Use::user)
        .filter(user -> !going.contains(user))
        .findFirst()
        .map(user -> quote(node) + " is also read by " + reader(user));
  }

  /** A fused node has the name of its last step, which need not be the one that reads. */
  private static String reader(Node user) {
    return user.computation()
            .filter(work -> !work.postOps().isEmpty())
            .map(work -> "the " + work.head().op().mnemonic() + " kernel ")
            .orElse("")
        + quote(user);
  }

  private Optional<Rejected> changedType() {
    return patch.replacements().entrySet().stream()
        .filter(entry -> !entry.getKey().type().equals(entry.getValue().type()))
        .findFirst()
        .map(
            entry ->
                reject(
                    "%s is %s, but would become %s"
                        .formatted(
                            quote(entry.getKey()),
                            entry.getKey().type(),
                            entry.getValue().type())));
  }

  private Optional<Rejected> differentSite() {
    Node root = patch.replacements().keySet().iterator().next();
    return Walk.ancestry(patch.replacements().keySet(), node -> !patch.looksInto(node)).stream()
        .filter(node -> !node.site().equals(root.site()))
        .findFirst()
        .map(node -> Rejected.apartFrom(node, "they are told to run in different places"));
  }

  private Optional<Rejected> cycle() {
    return graph
        .lateOperand(patch.replacements())
        .map(late -> reject("the result would need " + quote(late) + " before that is computed"));
  }

  private Rejected reject(String cause) {
    return new Rejected(patch.swallowed().stream().findFirst(), cause);
  }
}
