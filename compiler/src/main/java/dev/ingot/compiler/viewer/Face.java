package dev.ingot.compiler.viewer;

import dev.ingot.compiler.viewer.Page.PageBox;
import dev.ingot.ir.graph.Computation;
import dev.ingot.ir.graph.Control;
import dev.ingot.ir.graph.Definition;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.graph.Source;
import dev.ingot.ir.list.Lists;
import dev.ingot.ir.op.Placement;
import dev.ingot.ir.op.Trait;
import dev.ingot.runtime.PlanStep;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.IntFunction;

/**
 * What is written on a box, which decides its size. The page cuts off text that does not fit.
 *
 * @param kind the style sheet's class for it
 * @param ops the op and as many of its post-ops as fit
 * @param tags short facts for the corner, such as the device
 * @param rows the node's name, the source nodes that it swallowed, or the nodes that a step covers
 * @param implementation what runs a step; empty for a node
 */
record Face(
    String kind,
    List<String> ops,
    List<String> tags,
    List<OpLine> rows,
    String implementation,
    String type) {
  private static final int MAX_OPS = 6;
  private static final int MAX_ROWS = 4;
  private static final int MAX_ROLES = 3;
  private static final int MAX_STEP_ROWS = 8;

  /** The kinds of step that only move what another step reads or wrote. */
  private static final Set<String> COPIES = Set.of("copy", "reorder", "sync");

  // In pixels, as graph.css sets them. A monospaced letter is about 0.6 of its font's size wide.
  private static final double OP_LETTER = 7.9;
  private static final double LETTER = 6.7;
  private static final int CHIP_MARGIN = 16;
  private static final int PADDING = 24;
  private static final int HEADER_HEIGHT = 28;
  private static final int LINE_HEIGHT = 16;
  private static final int BODY_PADDING = 10;
  private static final int MIN_WIDTH = 150;
  private static final int MAX_WIDTH = 420;
  private static final int MAX_INLINE_TYPE = 170;

  record OpLine(String op, String name) {
    static OpLine gap(int count) {
      return new OpLine("…", count + " more");
    }
  }

  /** Takes the roles of the subgraphs that the node lies in, such as {@code then}. */
  static Face of(Node node, List<String> allOps, List<String> roles, boolean output, String type) {
    List<String> tags = new ArrayList<>(abridge(roles, MAX_ROLES, count -> "…"));
    node.site().device().ifPresent(device -> tags.add("@" + device));
    if (node.site().once()) {
      tags.add("init");
    }
    if (output) {
      tags.add("output");
    }
    boolean minor = node.computation().isPresent() && (!node.isWork() || node.site().once());
    List<String> ops = abridge(allOps, MAX_OPS, count -> count + " more");
    return new Face(
        kind(node, !roles.isEmpty()),
        ops,
        tags,
        minor && !output ? List.of() : rows(node),
        "",
        type);
  }

  /** Takes the step's number, from 1, and the nodes whose work it does. */
  static Face of(PlanStep step, int number, List<PageBox> nodes, boolean output) {
    List<String> tags = new ArrayList<>();
    if (step.slowFallback()) {
      tags.add("slow");
    }
    if (output) {
      tags.add("output");
    }
    tags.add("#" + number);
    List<OpLine> rows =
        nodes.stream().map(node -> new OpLine(node.ops().get(0), node.name())).toList();
    return new Face(
        COPIES.contains(step.kind()) || nodes.isEmpty()
            ? "copy"
            : nodes.get(nodes.size() - 1).face().kind(),
        abridge(
            Lists.concat(List.of(step.kind()), step.postOps()), MAX_OPS, count -> count + " more"),
        tags,
        abridge(rows, MAX_STEP_ROWS, OpLine::gap),
        step.implementation(),
        step.result());
  }

  GraphLayout.BoxSize size() {
    double header = width(ops, OP_LETTER) + width(tags, LETTER);
    int opColumn = rows.stream().mapToInt(row -> row.op().length()).max().orElse(0);
    int nameColumn = rows.stream().mapToInt(row -> row.name().length()).max().orElse(0);
    int footer = Math.max(implementation.length(), type.length());
    double body = LETTER * Math.max(footer, opColumn + 1 + nameColumn);
    boolean oneLine = rows.isEmpty() && implementation.isEmpty();
    int lines = rows.size() + (implementation.isEmpty() ? 1 : 2);
    double width =
        PADDING + (oneLine ? header + Math.min(body, MAX_INLINE_TYPE) : Math.max(header, body));
    // An even width puts the middle, where edges meet the box, on a whole pixel.
    return new GraphLayout.BoxSize(
        2 * (int) Math.ceil(Math.max(MIN_WIDTH, Math.min(MAX_WIDTH, width)) / 2),
        HEADER_HEIGHT + (oneLine ? 0 : BODY_PADDING + LINE_HEIGHT * lines));
  }

  private static double width(List<String> chips, double letter) {
    return chips.stream().mapToDouble(chip -> letter * chip.length() + CHIP_MARGIN).sum();
  }

  private static String kind(Node node, boolean nested) {
    if (!(node.definition() instanceof Computation computation)) {
      return node.operands().isEmpty() && !(nested && node.definition() instanceof Definition.Input)
          ? "given"
          : "flow";
    }
    if (!node.isWork()) {
      return "view";
    }
    if (node.is(Placement.SYNC)) {
      return "copy";
    }
    var op = computation.head().op();
    if (op.has(Trait.UNARY) || op.has(Trait.BINARY)) {
      return "pointwise";
    }
    return op.has(Trait.KERNEL) ? "kernel" : "other";
  }

  /** Returns the op and all its post-ops, or a word for a node that is not computed. */
  static List<String> ops(Node node) {
    Definition definition = node.definition();
    if (definition instanceof Computation computation) {
      return computation.calls().map(call -> call.op().mnemonic()).toList();
    }
    if (definition instanceof Definition.Input) {
      return List.of("input");
    }
    if (definition instanceof Control control) {
      return List.of(control.mnemonic());
    }
    if (definition instanceof Definition.Result) {
      return List.of("result");
    }
    if (definition instanceof Definition.EmbeddingTable) {
      return List.of("table");
    }
    return List.of(node.isConstant() ? "constant" : "trainable");
  }

  private static List<OpLine> rows(Node node) {
    List<Source> sources = node.origin().sources();
    if (sources.size() < 2) {
      return List.of(new OpLine("", node.label()));
    }
    List<OpLine> rows =
        sources.stream().map(source -> new OpLine(source.op(), source.node())).toList();
    return abridge(rows, MAX_ROWS, OpLine::gap);
  }

  /** Keeps the start and the last item, which is the one that a fused node is named after. */
  private static <T> List<T> abridge(List<T> items, int limit, IntFunction<T> gap) {
    if (items.size() <= limit) {
      return items;
    }
    List<T> kept = new ArrayList<>(items.subList(0, limit - 2));
    kept.add(gap.apply(items.size() - limit + 1));
    kept.add(items.get(items.size() - 1));
    return kept;
  }
}
