package dev.ingot.codegen.source;

import com.palantir.javapoet.CodeBlock;
import dev.ingot.codegen.cuda.GpuSchedule;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.graph.Origin;
import dev.ingot.ir.graph.Site;
import dev.ingot.ir.graph.TableSyncs;
import dev.ingot.ir.op.Indexing;
import dev.ingot.ir.op.Op;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.TensorType;
import dev.ingot.runtime.lookup.Bag;
import dev.ingot.runtime.lookup.BagPush;
import dev.ingot.runtime.lookup.Lookups;
import dev.ingot.tensor.UnsupportedException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/**
 * The part of a model that its plans compute, and the lookups that run around them. Each bag is a
 * further input. Each push gives way to its gradient, and its clicks are a further output.
 */
public final class PlanGraph {
  private final Graph model;
  private final Graph graph;
  private final Map<Node, Node> copies = new HashMap<>();
  private final List<CodeBlock> bags = new ArrayList<>();
  private final List<CodeBlock> pushes = new ArrayList<>();

  /** Splits a model. One without tables or ragged inputs is its own plan graph. */
  public PlanGraph(Graph placed) {
    model = TableSyncs.remove(placed);
    if (model.nodes().stream().noneMatch(node -> node.type().isRagged())) {
      graph = model;
      return;
    }
    TableSyncs.checkPushes(model);
    graph = model.emptyCopy();
    model.inputs().forEach(input -> addInput(input, withEmptyRows(input.type())));
    model.nodes().forEach(this::copy);
    addOutputs();
  }

  public Graph graph() {
    return graph;
  }

  /** Lowers what is on a GPU, if anything is. */
  public Optional<GpuSchedule> gpuSchedule() {
    return GpuSchedule.of(
        graph.isStraightLine() ? List.of(graph) : FlowMethod.segments(graph),
        !StatePairs.of(model).isEmpty());
  }

  Graph model() {
    return model;
  }

  public boolean hasLookups() {
    return !graph.equals(model);
  }

  /** Returns the expression for the model's {@link Lookups}, if it needs any. */
  Optional<CodeBlock> lookups(Optional<String> rowsResource) {
    return !hasLookups()
        ? Optional.empty()
        : Optional.of(
            CodeBlock.of(
                "new $T($L,\n$T.of($L),\n$T.of($L))",
                Lookups.class,
                JavaText.string(rowsResource.orElse("")),
                List.class,
                CodeBlock.join(bags, ",\n"),
                List.class,
                CodeBlock.join(pushes, ",\n")));
  }

  private static TensorType withEmptyRows(TensorType type) {
    return type.isRagged() ? type.withSize(1, Dim.ZERO) : type;
  }

  private void addInput(Node node, TensorType type) {
    copies.put(
        node, graph.add(node.name(), node.label(), Node.input(type), Site.DEFAULT, Origin.NONE));
  }

  private void copy(Node node) {
    if (startsWith(node, Indexing.EMBEDDING_BAG)) {
      bags.add(bag(node));
      addInput(node, node.type());
    } else if (!copies.containsKey(node)
        && !node.isTable()
        && !startsWith(node, Indexing.EMBEDDING_BAG_PUSH)) {
      copies.put(node, graph.addLike(node, node.operands().stream().map(this::copyOf).toList()));
    }
  }

  private void addOutputs() {
    List<Node> outputs = model.outputs();
    List<Node> clicks = new ArrayList<>();
    for (int i = 0; i < outputs.size(); i++) {
      Node output = outputs.get(i);
      if (!startsWith(output, Indexing.EMBEDDING_BAG_PUSH)) {
        graph.addOutput(copyOf(output));
        continue;
      }
      graph.addOutput(alias(output, 2, ".gradient"));
      boolean hasClick = output.operands().size() > 3;
      int click = hasClick ? outputs.size() + clicks.size() : BagPush.NO_CLICK;
      pushes.add(CodeBlock.of("new $T($L, $L, $L)", BagPush.class, bag(output), i, click));
      if (hasClick) {
        clicks.add(alias(output, 3, ".click"));
      }
    }
    clicks.forEach(graph::addOutput);
  }

  /** An operand of a push gets a name of its own, as it may be an output already. */
  private Node alias(Node push, int operand, String suffix) {
    return graph.add(graph.freshName(push.name() + suffix), copyOf(push.operand(operand)));
  }

  private CodeBlock bag(Node node) {
    OpCall call = node.plainCall().orElseThrow(() -> unsupported(node, "takes no post-op"));
    Node table = node.operand(0);
    int keys = model.inputs().indexOf(node.operand(1));
    if (keys < 0) {
      throw unsupported(
          node, "reads the keys " + node.operand(1) + ", but keys must be an input of the model");
    }
    return CodeBlock.of(
        "new $T($L, $L, $L, $L, /* mean= */ $L, /* cvm= */ $L)",
        Bag.class,
        JavaText.string(node.name()),
        JavaText.string(table.name()),
        table.type().size(1).value(),
        keys,
        call.get(Indexing.COMBINE) == Indexing.Combine.MEAN,
        call.get(Indexing.CVM));
  }

  private Node copyOf(Node node) {
    return Objects.requireNonNull(copies.get(node));
  }

  private static boolean startsWith(Node node, Op op) {
    return node.computation().filter(computation -> computation.head().op() == op).isPresent();
  }

  private static UnsupportedException unsupported(Node node, String fault) {
    return new UnsupportedException(node.place() + ": " + node + " " + fault);
  }
}
