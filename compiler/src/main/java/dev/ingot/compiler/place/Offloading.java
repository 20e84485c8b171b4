package dev.ingot.compiler.place;

import dev.ingot.ir.Stage;
import dev.ingot.ir.graph.Definition;
import dev.ingot.ir.graph.Device;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.graph.Origin;
import dev.ingot.ir.graph.Site;
import dev.ingot.ir.graph.Verifier;
import dev.ingot.ir.op.Indexing;
import dev.ingot.ir.op.Placement;
import dev.ingot.patterns.Remark;
import dev.ingot.runtime.disk.Residency;
import dev.ingot.runtime.layout.Transfers;
import dev.ingot.runtime.offload.OffloadDevice;
import dev.ingot.runtime.offload.ParameterOffload;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/**
 * Gives the parameters of a placed graph their homes, and the syncs that bring them to their
 * readers. A sync stands where the runtime starts it: as soon as a buffer is free for it.
 *
 * <p>The runtime schedules these transfers itself, by the same rules, so that a load option can
 * change them. Code is therefore generated from the graph that has no offload.
 */
public final class Offloading {
  private static final Device HOST = new Device.Host();
  private static final Device DISK = new Device.Disk();

  private final Graph graph;
  private final ParameterOffload settings;
  private final Graph placed;
  private final Set<Node> onDisk = new HashSet<>();
  private final Map<Node, Node> copies = new HashMap<>();

  /** The syncs of {@code init}. */
  private final Map<Need, Node> loaded = new HashMap<>();

  private final List<Remark> remarks = new ArrayList<>();

  /** A placed graph, and a remark on each node whose weight does not simply pass a buffer. */
  public record Result(Graph graph, List<Remark> remarks) {}

  /** A parameter on the device of a reader. */
  private record Need(Node parameter, Device device) {}

  /** What one buffer brings, for the nodes from its first reader up to that of the next. */
  private static final class Transfer {
    final Node firstReader;
    final Set<Need> needs = new LinkedHashSet<>();
    final Map<Need, Node> syncs = new HashMap<>();

    Transfer(Node firstReader) {
      this.firstReader = firstReader;
    }
  }

  private Offloading(Graph graph, ParameterOffload settings) {
    this.graph = graph;
    this.settings = settings;
    this.placed = new Graph(graph.name());
  }

  /** Places the parameters afresh, whatever syncs they had before. */
  public static Result place(Graph graph, ParameterOffload settings) {
    Offloading offloading = new Offloading(graph, settings);
    offloading.chooseHomes();
    offloading.rebuild();
    return new Result(offloading.placed, List.copyOf(offloading.remarks));
  }

  /** Returns {@code graph} with every parameter on its readers' devices from the start. */
  public static Graph remove(Graph graph) {
    return place(graph, ParameterOffload.NONE).graph();
  }

  /** Tells whether each call of {@code graph} moves a parameter. */
  public static boolean streams(Graph graph) {
    return graph.nodes().stream()
        .anyMatch(
            node ->
                node.is(Placement.SYNC)
                    && !node.site().once()
                    && parameterBehind(node).isPresent());
  }

  /** The runtime meets the parameters of a GPU first. */
  private void chooseHomes() {
    List<Node> nodes = graph.nodes();
    Set<Node> ofGpu = new HashSet<>();
    for (Node node : nodes) {
      if (node.site().deviceOrHost() instanceof Device.Cuda) {
        parameterBehind(node).ifPresent(ofGpu::add);
      }
    }
    Residency residency = new Residency(settings);
    for (boolean first : new boolean[] {true, false}) {
      Map<Long, Long> elements = new HashMap<>();
      for (int i = 0; i < nodes.size(); i++) {
        if (isParameter(nodes.get(i)) && ofGpu.contains(nodes.get(i)) == first) {
          elements.put((long) i, nodes.get(i).type().elementCount().value());
        }
      }
      residency.decide(elements);
    }
    for (int i = 0; i < nodes.size(); i++) {
      if (residency.isOnDisk(i)) {
        onDisk.add(nodes.get(i));
      }
    }
  }

  private void rebuild() {
    List<Node> kept = graph.nodes().stream().filter(node -> !isRemade(node)).toList();
    placed.setPrecision(graph.precision());
    placed.reserveNames(kept.stream().map(Node::name).toList());
    graph.inputs().forEach(input -> copy(input, List.of()));
    kept.stream().filter(Offloading::isParameter).forEach(parameter -> copy(parameter, List.of()));
    List<Node> rest = kept.stream().filter(node -> !copies.containsKey(node)).toList();
    List<Transfer> transfers = transfers(rest);
    int current = -1;
    int started = 0;
    for (Node node : rest) {
      if (current + 1 < transfers.size() && transfers.get(current + 1).firstReader == node) {
        current++;
      }
      long ahead = Math.min(transfers.size(), (long) Math.max(current, 0) + settings.bufferCount());
      for (; started < ahead; started++) {
        start(transfers.get(started));
      }
      Map<Need, Node> atHand = current < 0 ? Map.of() : transfers.get(current).syncs;
      copy(node, node.operands().stream().map(operand -> read(node, operand, atHand)).toList());
    }
    graph.outputs().forEach(output -> placed.addOutput(copyOf(output)));
    if (placed.nodes().stream().anyMatch(node -> node.is(Placement.SYNC))) {
      Verifier.verifyPlacement(placed);
    }
  }

  private List<Transfer> transfers(List<Node> nodes) {
    List<Transfer> transfers = new ArrayList<>();
    long held = 0;
    for (Node node : nodes) {
      List<Need> needs =
          node.operands().stream()
              .flatMap(operand -> need(node, operand).stream())
              .filter(this::isStreamed)
              .distinct()
              .toList();
      needs.forEach(need -> explain(node, need));
      Transfer last = transfers.isEmpty() ? null : transfers.get(transfers.size() - 1);
      List<Need> missing = new ArrayList<>(needs);
      missing.removeAll(last == null ? Set.of() : last.needs);
      if (missing.isEmpty()) {
        continue;
      }
      if (last != null && Transfers.joins(held, bytes(missing), settings.bufferBytes())) {
        held += bytes(missing);
      } else {
        last = new Transfer(node);
        transfers.add(last);
        held = bytes(needs);
      }
      last.needs.addAll(needs);
    }
    return transfers;
  }

  private void start(Transfer transfer) {
    for (Need need : transfer.needs) {
      Node parameter = need.parameter();
      Node value = copyOf(parameter);
      if (onDisk.contains(parameter)) {
        value = sync(parameter, atLoad(new Need(parameter, DISK)), HOST, false);
      }
      transfer.syncs.put(
          need, need.device().equals(HOST) ? value : sync(parameter, value, need.device(), false));
    }
  }

  private Node read(Node reader, Node operand, Map<Need, Node> atHand) {
    Optional<Need> need = need(reader, operand);
    if (need.isEmpty()) {
      return copyOf(operand);
    }
    if (isStreamed(need.get())) {
      return Objects.requireNonNull(atHand.get(need.get()));
    }
    return need.get().device().equals(HOST) ? copyOf(need.get().parameter()) : atLoad(need.get());
  }

  private Node atLoad(Need need) {
    return loaded.computeIfAbsent(
        need, any -> sync(need.parameter(), copyOf(need.parameter()), need.device(), true));
  }

  private Node sync(Node parameter, Node source, Device device, boolean once) {
    String suffix = device instanceof Device.Cuda ? "cuda" : device.toString();
    String name = placed.freshName(parameter.name() + "." + suffix);
    Site site = new Site(Optional.of(device), once);
    return placed.add(name, name, Node.call(Placement.SYNC, source), site, Origin.NONE);
  }

  private void copy(Node node, List<Node> operands) {
    Node made = node.withOperands(operands);
    copies.put(
        node,
        node.isLiteral()
            ? made
            : placed.add(node.name(), node.label(), made, node.site(), node.origin()));
  }

  private Node copyOf(Node node) {
    return Objects.requireNonNull(copies.get(node));
  }

  private void explain(Node reader, Need need) {
    Node parameter = need.parameter();
    boolean onHost = need.device().equals(HOST);
    String reason;
    if (onHost
        && reader.computation().orElseThrow().head().op() == Indexing.GATHER
        && parameterBehind(reader.operand(0)).equals(Optional.of(parameter))) {
      reason = "%s reads only the pages of %s that it picks, once it has its indices";
    } else if (bytes(List.of(need)) > settings.bufferBytes()) {
      reason = "%s gets %s in parts, as a buffer has " + settings.bufferSize() + " elements";
    } else {
      return;
    }
    remarks.add(
        new Remark(
            Stage.PLACED,
            Remark.Outcome.APPLIED,
            0,
            reader.label(),
            "offload",
            "Offloading.java",
            reason.formatted(Remark.quote(reader), Remark.quote(parameter)),
            Optional.empty(),
            reader.origin()));
  }

  /** Returns the parameter that an operand stands for, if it stands for one. */
  private static Optional<Need> need(Node reader, Node operand) {
    return parameterBehind(operand)
        .map(parameter -> new Need(parameter, reader.site().deviceOrHost()));
  }

  private boolean isStreamed(Need need) {
    return need.device().equals(HOST)
        ? onDisk.contains(need.parameter())
        : settings.device() != OffloadDevice.NONE;
  }

  /** Tells whether {@code node} is one of the syncs that this pass makes anew. */
  private boolean isRemade(Node node) {
    return node.is(Placement.SYNC) && parameterBehind(node).isPresent() && !graph.isOutput(node);
  }

  private static Optional<Node> parameterBehind(Node node) {
    Node source = node;
    while (source.is(Placement.SYNC)) {
      source = source.operand(0);
    }
    return Optional.of(source).filter(Offloading::isParameter);
  }

  private static boolean isParameter(Node node) {
    return node.definition() instanceof Definition.Parameter;
  }

  private static long bytes(List<Need> needs) {
    return needs.stream()
        .map(need -> need.parameter().type())
        .mapToLong(type -> type.elementCount().value() * type.element().bytes())
        .sum();
  }
}
