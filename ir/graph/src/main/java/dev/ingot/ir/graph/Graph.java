package dev.ingot.ir.graph;

import dev.ingot.ir.list.Lists;
import dev.ingot.ir.op.Movement;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.Names;
import dev.ingot.ir.type.Requirement;
import dev.ingot.ir.type.TypeException;
import dev.ingot.tensor.Precision;
import dev.ingot.tensor.limit.Limits;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.jgrapht.graph.AsUnmodifiableGraph;
import org.jgrapht.graph.DirectedMultigraph;
import org.jspecify.annotations.Nullable;

/**
 * A model at any stage: named inputs, the nodes computed from them, and outputs. An output's name
 * is its node's.
 *
 * <pre>{@code
 * Graph graph = new Graph("rectify");
 * Node x = graph.add("x", Node.input(TensorType.of(ElementType.F32, 8)));
 * graph.addOutput(graph.add("y", Node.call(Unary.RELU, x)));
 * }</pre>
 */
public final class Graph {
  /** An edge: {@code user} reads a value as its operand number {@code operand}. */
  public record Use(Node user, int operand) {}

  /**
   * What a replacement did.
   *
   * @param added the new nodes, operands first
   * @param removed the nodes that are gone, in their former order
   * @param touched remaining nodes whose operands or users changed
   */
  public record Change(List<Node> added, List<Node> removed, List<Node> touched, Origin origin) {}

  private final String name;
  private final DirectedMultigraph<Node, Use> uses = new DirectedMultigraph<>(null, null, false);
  private final NodeOrder order = new NodeOrder();
  private final Map<String, Node> byName = new HashMap<>();
  private final Map<String, Node> definers = new LinkedHashMap<>();
  private final Set<Node> controls = new LinkedHashSet<>();
  private final NameTable names = new NameTable();
  private final List<Node> inputs = new ArrayList<>();
  private final Set<String> outputs = new LinkedHashSet<>();
  private final List<Requirement> checks = new ArrayList<>();
  private Precision precision = Precision.F32;

  /**
   * What {@link #nodes} found, until a node or an edge changes. Sorting is a pass's largest cost.
   */
  private volatile @Nullable List<Node> sorted;

  public Graph(String name) {
    this.name = name;
  }

  public String name() {
    return name;
  }

  /** Returns how precisely convolutions and matmuls must multiply. No pass depends on it. */
  public Precision precision() {
    return precision;
  }

  public void setPrecision(Precision precision) {
    this.precision = precision;
  }

  public List<Node> inputs() {
    return Collections.unmodifiableList(inputs);
  }

  public List<Node> outputs() {
    return outputs.stream().map(output -> node(output).orElseThrow()).toList();
  }

  public boolean isOutput(Node node) {
    return outputs.contains(node.name()) && byName.get(node.name()) == node;
  }

  public boolean contains(Node node) {
    return order.contains(node);
  }

  /** Finds a node by the name of its value. */
  public Optional<Node> node(String valueName) {
    return Optional.ofNullable(byName.get(valueName));
  }

  /** As {@link #node}, in subgraphs too. */
  public Optional<Node> nodeAnywhere(String valueName) {
    return node(valueName)
        .or(
            () ->
                controls.stream()
                    .flatMap(owner -> owner.subgraphs().stream())
                    .flatMap(subgraph -> subgraph.nodeAnywhere(valueName).stream())
                    .findFirst());
  }

  /** Finds the node that gives a symbol its value during a call. An input's symbol has none. */
  public Optional<Node> definer(String symbol) {
    return Optional.ofNullable(definers.get(symbol));
  }

  /** Returns the symbols whose values depend on data. */
  public Set<String> definedSymbols() {
    return Collections.unmodifiableSet(definers.keySet());
  }

  /**
   * Returns what must run before {@code node}: its operands, and the definers of its symbols, to
   * which it has no edge.
   */
  public List<Node> prerequisites(Node node) {
    return definers.isEmpty()
        ? node.operands()
        : Lists.concat(
            node.operands(),
            node.symbols().stream().flatMap(symbol -> definer(symbol).stream()).toList());
  }

  /** Returns {@code roots} and all their {@link #prerequisites}, those first. */
  public List<Node> ancestry(List<Node> roots) {
    return Walk.postOrder(roots, this::prerequisites);
  }

  /** Returns what a call must compute: the outputs, and the sizes that checks are about. */
  List<Node> roots() {
    return Lists.concat(
        outputs(),
        checks.stream()
            .flatMap(check -> check.symbols().stream())
            .flatMap(symbol -> definer(symbol).stream())
            .toList());
  }

  /** Returns all nodes, prerequisites first, in an order that stays close to the source's. */
  public List<Node> nodes() {
    List<Node> nodes = sorted;
    if (nodes == null) {
      nodes = definers.isEmpty() ? order.sort(uses) : ancestry(order.sort(uses));
      sorted = nodes;
    }
    return new ArrayList<>(nodes);
  }

  /** As {@link #nodes}, where each branch and loop is followed by all nodes of its subgraphs. */
  public List<Node> allNodes() {
    return hasSubgraphs() ? Subgraphs.allNodes(this) : nodes();
  }

  public boolean hasSubgraphs() {
    return !controls.isEmpty();
  }

  /** Tells whether the inputs' shapes settle which nodes run, and all their sizes. */
  public boolean isStraightLine() {
    return definers.isEmpty() && !hasSubgraphs();
  }

  /**
   * Returns what the graph requires of sizes beyond what its nodes do. A rewrite may rely on a
   * node's requirement and remove the node.
   */
  public List<Requirement> checks() {
    return Collections.unmodifiableList(checks);
  }

  /** Returns its {@link #checks}, and what inference could not prove of its own nodes. */
  public List<Requirement> requirements() {
    List<Requirement> all = new ArrayList<>(checks);
    nodes().forEach(node -> all.addAll(node.namedRequirements()));
    return all;
  }

  public void addCheck(Requirement check) {
    checks.add(check);
  }

  /** Returns the nodes that do work, which are those that a user counts, in subgraphs too. */
  public List<Node> work() {
    return allNodes().stream().filter(Node::isWork).toList();
  }

  public List<Node> tables() {
    return nodes().stream().filter(Node::isTable).toList();
  }

  public int size() {
    return uses.vertexSet().size();
  }

  /** Returns each place where {@code node} is read. {@code x * x} reads {@code x} twice. */
  public Set<Use> uses(Node node) {
    return uses.outgoingEdgesOf(node);
  }

  /** Returns each reader of {@code node} once. */
  public List<Node> users(Node node) {
    return uses(node).stream().map(Use::user).distinct().toList();
  }

  /** Returns a read-only view for JGraphT's algorithms. Edges point from a value to its reader. */
  public org.jgrapht.Graph<Node, Use> structure() {
    return new AsUnmodifiableGraph<>(uses);
  }

  /** Keeps made-up names clear of names that are still to be added. */
  public void reserveNames(Collection<String> reserved) {
    names.reserve(reserved);
  }

  /** Keeps made-up names clear of all that {@code other} has had or is promised. */
  public void reserveNames(Graph other) {
    names.reserve(other.names);
  }

  /** Lets the names of removed nodes be made up again, so that redoing a pass gives equal names. */
  public void releaseUnusedNames() {
    names.retain(allNodes().stream().map(Node::name).toList());
  }

  /** Makes up a name close to {@code wish} that this graph has never had. */
  public String freshName(String wish) {
    return names.fresh(wish);
  }

  /** Adds a node that has no source, as the other {@code add} does. */
  public Node add(String valueName, Node node) {
    return add(valueName, valueName, node, Site.DEFAULT, Origin.NONE);
  }

  /**
   * Adds a detached node under a name, and its detached ancestors under names made from that one. A
   * literal, or a node that has a name already, gets an {@code identity} to bear the new name.
   *
   * @return the node that bears the name
   */
  public Node add(String valueName, String label, Node node, Site site, Origin origin) {
    if (byName.containsKey(valueName)) {
      throw new TypeException(byName.get(valueName) + " is defined twice");
    }
    if (size() >= Limits.GRAPH_NODES) {
      throw new TypeException("a graph may have at most " + Limits.GRAPH_NODES + " nodes");
    }
    Node named = contains(node) || node.isLiteral() ? Node.call(Movement.IDENTITY, node) : node;
    names.reserve(List.of(valueName));
    adopt(named, valueName, order.serial(), site, origin);
    rename(named, valueName, label);
    if (named.definition() instanceof Definition.Input) {
      inputs.add(named);
    }
    return named;
  }

  /** Adds a node of another graph over new operands, with its names, site and origin. */
  public Node addLike(Node original, List<Node> operands) {
    Node made = original.withOperands(operands);
    return original.isLiteral()
        ? made
        : add(original.name(), original.label(), made, original.site(), original.origin());
  }

  public void addOutput(Node node) {
    if (byName.get(node.name()) != node) {
      throw new IllegalArgumentException(node + " has no name in this graph");
    }
    if (!outputs.add(node.name())) {
      throw new TypeException(node + " is listed twice as an output");
    }
  }

  /**
   * Finds a value that {@code replacements} read but that is not ready when the first of the nodes
   * that they replace runs. If there is none, replacing them cannot make a cycle.
   */
  public Optional<Node> lateOperand(Map<Node, Node> replacements) {
    return order.lateOperand(replacements);
  }

  /**
   * Puts each value of {@code replacements} in the place of its key, under the key's name, and
   * removes what is then unused. The caller has checked types and {@link #lateOperand}.
   */
  public Change replace(Map<Node, Node> replacements) {
    int step = order.firstStep(replacements.keySet());
    List<Node> added = new ArrayList<>();
    Set<Node> touched = new LinkedHashSet<>();
    Set<Node> unnamed = new LinkedHashSet<>(Walk.ancestry(replacements.values(), this::contains));
    replacements.forEach(
        (old, proposed) -> {
          boolean isOutput = isOutput(old);
          boolean takesName =
              !proposed.isLiteral()
                  && (unnamed.remove(proposed) || (isOutput && canRename(proposed)));
          Node next = isOutput && !takesName ? Node.call(Movement.IDENTITY, proposed) : proposed;
          boolean isNew = !contains(next);
          added.addAll(adopt(next, old.name(), step, old.site(), Origin.NONE));
          if (isOutput || takesName) {
            boolean keepsLabel = !isNew && !next.label().equals(next.name());
            rename(next, old.name(), keepsLabel ? next.label() : old.label());
          }
          touched.addAll(users(old));
          touched.add(next);
          List.copyOf(uses(old)).forEach(use -> rewire(use, next));
        });
    List<Node> removed = sweep(replacements.keySet());
    Origin origin = OriginTransfer.assign(replacements, added, removed);
    removed.forEach(node -> touched.addAll(node.operands()));
    return new Change(added, removed, touched.stream().filter(this::contains).toList(), origin);
  }

  /** Tells whether a node is there only to give an output's name to a value that has its own. */
  public boolean isAlias(Node node) {
    return node.is(Movement.IDENTITY) && isOutput(node) && !canRename(node.operand(0));
  }

  /** Removes every node that no output and no check needs, except inputs, and returns them. */
  public List<Node> removeUnused() {
    if (!definers.isEmpty()) {
      definers.values().retainAll(new HashSet<>(ancestry(roots())));
    }
    return sweep(uses.vertexSet().stream().filter(node -> uses.outDegreeOf(node) == 0).toList());
  }

  /** Returns a graph of this name and precision without nodes, to which some of these will go. */
  public Graph emptyCopy() {
    Graph empty = new Graph(name);
    empty.precision = precision;
    empty.reserveNames(allNodes().stream().map(Node::name).toList());
    return empty;
  }

  public Graph copy() {
    return rebuild(Node::copyOver);
  }

  /** Returns a copy in which the named parameters are trainable, and all others frozen. */
  public Graph withTrainable(Set<String> parameters) {
    return rebuild(
        (node, operands) ->
            node.definition() instanceof Definition.Parameter
                ? Node.parameter(node.type(), node.initializer(), parameters.contains(node.name()))
                : node.withOperands(operands));
  }

  /** Returns a copy in which each parameter has the initializer that is given for it. */
  public Graph withInitializers(Function<Node, Initializer> initializer) {
    return Subgraphs.rebuild(
        this,
        (node, operands) ->
            node.definition() instanceof Definition.Parameter parameter
                ? Node.parameter(node.type(), initializer.apply(node), parameter.trainable())
                : node.withOperands(operands));
  }

  /** Returns a graph of the same names, with each node made anew from its new operands. */
  public Graph rebuild(BiFunction<Node, List<Node>, Node> remake) {
    Graph copy = new Graph(name);
    copy.precision = precision;
    copy.names.reserve(names);
    Map<Node, Node> copies = new HashMap<>();
    for (Node node : nodes()) {
      Node made = remake.apply(node, node.operands().stream().map(copies::get).toList());
      copies.put(
          node,
          node.isLiteral()
              ? made
              : copy.add(node.name(), node.label(), made, node.site(), node.origin()));
    }
    copy.outputs.addAll(outputs);
    copy.checks.addAll(checks);
    return copy;
  }

  void substituteInChecks(Map<String, Dim> sizes) {
    checks.replaceAll(check -> check.substitute(sizes));
  }

  /** Returns a number that is larger for each node that is added. */
  int serial() {
    return order.serial();
  }

  List<Node> addedSince(int firstSerial) {
    return nodes().stream().filter(node -> order.serial(node) >= firstSerial).toList();
  }

  /** Removes nodes that no other reads. */
  void remove(List<Node> unread) {
    for (Node node : unread) {
      detach(node);
      order.remove(node);
    }
  }

  /** Forgets all of a node but its place in the order, by which removed nodes are still sorted. */
  private void detach(Node node) {
    sorted = null;
    uses.removeVertex(node);
    byName.remove(node.name(), node);
    controls.remove(node);
    if (node.definition() instanceof Definition.Input) {
      inputs.remove(node);
    }
    node.definedSymbols().forEach(definers::remove);
  }

  private boolean canRename(Node node) {
    return node.computation().isPresent() && !isOutput(node);
  }

  /**
   * Adds {@code root} and its detached ancestors. The caller names the root if it is to have a
   * name.
   */
  private List<Node> adopt(Node root, String stem, int step, Site site, Origin origin) {
    List<Node> detached = Walk.ancestry(List.of(root), this::contains);
    Set<Node> onConstants = OriginTransfer.onConstants(detached);
    for (Node node : detached) {
      sorted = null;
      node.definedSymbols().forEach(symbol -> define(symbol, node));
      if (node.definition() instanceof Control) {
        controls.add(node);
        node.subgraphs().forEach(this::reserveNames);
      }
      uses.addVertex(node);
      order.add(node, step);
      for (int i = 0; i < node.operands().size(); i++) {
        uses.addEdge(node.operand(i), node, new Use(node, i));
      }
      node.locate(node == root || node.computation().isPresent() ? site : Site.DEFAULT, origin);
      if (node != root && !node.isLiteral()) {
        String fresh = names.freshFor(node, stem, onConstants.contains(node));
        rename(node, fresh, fresh);
      }
    }
    return detached;
  }

  private void define(String symbol, Node node) {
    if (definers.putIfAbsent(symbol, node) != null) {
      throw new TypeException("the symbol " + Names.print(symbol) + " is defined twice");
    }
  }

  private void rename(Node node, String valueName, String label) {
    byName.remove(node.name(), node);
    node.identify(valueName, label);
    byName.put(valueName, node);
  }

  private void rewire(Use use, Node operand) {
    sorted = null;
    uses.removeEdge(use);
    use.user().setOperand(use.operand(), operand);
    uses.addEdge(operand, use.user(), use);
  }

  private List<Node> sweep(Collection<Node> candidates) {
    List<Node> removed = new ArrayList<>();
    Deque<Node> pending = new ArrayDeque<>(candidates);
    while (!pending.isEmpty()) {
      Node node = pending.pop();
      if (uses.containsVertex(node)
          && uses(node).isEmpty()
          && !isOutput(node)
          && node.definedSymbols().stream().noneMatch(definers::containsKey)
          && !(node.definition() instanceof Definition.Input)) {
        detach(node);
        removed.add(node);
        pending.addAll(node.operands());
      }
    }
    removed.sort(order);
    removed.forEach(order::remove);
    return removed;
  }
}
