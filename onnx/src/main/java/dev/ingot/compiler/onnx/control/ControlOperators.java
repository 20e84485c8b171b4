package dev.ingot.compiler.onnx.control;

import dev.ingot.compiler.onnx.importer.Emitter;
import dev.ingot.compiler.onnx.importer.InvalidBranches;
import dev.ingot.compiler.onnx.importer.NodeContext;
import dev.ingot.compiler.onnx.importer.OnnxValue;
import dev.ingot.compiler.onnx.importer.Operator;
import dev.ingot.compiler.onnx.importer.RankCases;
import dev.ingot.compiler.onnx.model.ErrorLocation;
import dev.ingot.ir.graph.IfElse;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.graph.SubgraphBuilder;
import dev.ingot.ir.list.Lists;
import dev.ingot.ir.op.Attributes;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.SizeGuard;
import dev.ingot.ir.op.Unary;
import dev.ingot.ir.type.Dim;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.UnsupportedException;
import dev.ingot.tensor.limit.Limits;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/**
 * Control flow. What constants and fixed sizes decide is followed while the model is imported, so
 * that it can take part in shape arithmetic. The rest becomes branches and loops of the graph.
 */
public final class ControlOperators {
  /** A loop over constants that is longer than this runs during the call. */
  private static final int MAX_UNROLLED_ROUNDS = 1024;

  /** Beyond so many nodes in all, only a loop that cannot run during a call is unrolled. */
  private static final int UNROLLING_BUDGET = Limits.ONNX_UNROLLED / 4;

  public static final List<Operator> ALL =
      List.of(
          Operator.ofValues("If", ControlOperators::choose).attributes("then_branch else_branch"),
          Operator.ofValues("Loop", ControlOperators::loop)
              .inputs(Operator.ANY_NUMBER)
              .attributes("body"),
          Operator.ofMany("Scan", LoopOperators::scan)
              .since(9)
              .inputs(Operator.ANY_NUMBER)
              .attributes("body num_scan_inputs scan_input_axes scan_input_directions")
              .attributes("scan_output_axes scan_output_directions"));

  private ControlOperators() {}

  private static List<OnnxValue> choose(NodeContext node, Emitter ir) {
    Node condition = condition(node, ir, node.input(0));
    Optional<Boolean> decided = decided(ir, condition);
    if (decided.isPresent()) {
      return node.run(branchName(decided.get()), List.of());
    }
    return ir.invalidBranches()
        .of(node)
        .map(fault -> withoutBranch(node, ir, condition, fault))
        .orElseGet(() -> branch(node, ir, condition));
  }

  private static List<OnnxValue> withoutBranch(
      NodeContext node, Emitter ir, Node condition, InvalidBranches.Fault fault) {
    ir.notice(
        "%s: a call that takes the %s is refused, since at these sizes it cannot run: %s"
            .formatted(
                ErrorLocation.of("node", node.name()), branchName(fault.isThen()), fault.cause()));
    List<OnnxValue> results = node.run(branchName(!fault.isThen()), List.of());
    Dim isValid = ir.computedSize(fault.isThen() ? ir.call(Unary.NOT, condition) : condition);
    OpCall guard =
        OpCall.of(SizeGuard.GUARD).with(Attributes.SIZE, isValid).with(SizeGuard.ONE, true);
    return guarded(node, results, x -> ir.call(guard, x));
  }

  private static String branchName(boolean isThen) {
    return isThen ? "then_branch" : "else_branch";
  }

  private static List<OnnxValue> branch(NodeContext node, Emitter ir, Node condition) {
    List<OnnxValue> first = new ArrayList<>();
    List<OnnxValue> second = new ArrayList<>();
    SubgraphBuilder.Closure whenTrue =
        ir.invalidBranches().watch(node, true, () -> enclose(node, "then_branch", first));
    SubgraphBuilder.Closure whenFalse =
        ir.invalidBranches().watch(node, false, () -> enclose(node, "else_branch", second));
    node.check(first.size() == second.size(), "expects its branches to have equally many outputs");
    if (!ranks(node, first).equals(ranks(node, second))) {
      Dim truth =
          ir.computed()
              .known(condition)
              .orElseThrow(
                  () ->
                      node.notKnown(
                          0, "whose branches differ in a rank or in a sequence's length"));
      List<Node> results =
          Lists.concat(first, second).stream()
              .flatMap(value -> tensors(node, value).stream())
              .toList();
      return oneCase(node, ir, RankCases.Condition.of(truth, results, ir.algebra()));
    }
    List<Node> operands = new ArrayList<>(List.of(condition));
    operands.addAll(Lists.concat(whenTrue.captured(), whenFalse.captured()));
    IfElse choice = IfElse.of(whenTrue.graph(), whenFalse.graph(), () -> ir.symbols().fresh("m"));
    Iterator<Node> results = node.subgraphs().add(choice, operands).iterator();
    List<OnnxValue> outputs = new ArrayList<>();
    for (OnnxValue like : first) {
      List<Node> chosen = new ArrayList<>();
      tensors(node, like).forEach(any -> chosen.add(results.next()));
      outputs.add(
          like instanceof OnnxValue.Single
              ? new OnnxValue.Single(chosen.get(0))
              : new OnnxValue.Several(chosen.stream().map(node.subgraphs()::outside).toList()));
    }
    return outputs;
  }

  /** Imports one of two branches that differ in a rank, behind the check that a call takes it. */
  private static List<OnnxValue> oneCase(
      NodeContext node, Emitter ir, RankCases.Condition condition) {
    boolean holds = ir.rankCases().isOne(condition.size()) == condition.holdsIfOne();
    UnaryOperator<Node> guard = x -> ir.rankCases().guarded(x, condition.size(), ir);
    return guarded(node, node.run(branchName(holds), List.of()), guard);
  }

  private static List<OnnxValue> guarded(
      NodeContext node, List<OnnxValue> values, UnaryOperator<Node> guard) {
    return values.stream()
        .<OnnxValue>map(
            value ->
                value instanceof OnnxValue.Single single
                    ? new OnnxValue.Single(guard.apply(single.node()))
                    : new OnnxValue.Several(tensors(node, value).stream().map(guard).toList()))
        .toList();
  }

  /** Makes a subgraph that yields each tensor of a branch's outputs, and adds those to a list. */
  private static SubgraphBuilder.Closure enclose(
      NodeContext node, String branch, List<OnnxValue> outputs) {
    return node.subgraphs()
        .enclose(
            branch,
            () -> {
              outputs.addAll(node.run(branch, List.of()));
              return Optional.of(
                  outputs.stream().flatMap(value -> tensors(node, value).stream()).toList());
            })
        .orElseThrow();
  }

  private static List<Node> tensors(NodeContext node, OnnxValue value) {
    if (value instanceof OnnxValue.Single single) {
      return List.of(single.node());
    }
    if (value instanceof OnnxValue.Several several) {
      return several.nodes();
    }
    throw node.unsupported("that gives a sequence whose length a loop decides");
  }

  private static List<List<Integer>> ranks(NodeContext node, List<OnnxValue> values) {
    return values.stream()
        .map(value -> tensors(node, value).stream().map(item -> item.type().rank()).toList())
        .toList();
  }

  /** Returns a condition as a scalar. */
  static Node condition(NodeContext node, Emitter ir, Node given) {
    node.check(
        given.type().element() == ElementType.BOOL,
        "expects a bool as its condition, but " + NodeContext.describe(given));
    return ir.reshape(given, List.of());
  }

  /** Returns the value of a condition, if it is the same in every call. */
  static Optional<Boolean> decided(Emitter ir, Node condition) {
    return ir.known().constant(condition).map(value -> value.getLong(0) != 0);
  }

  private static List<OnnxValue> loop(NodeContext node, Emitter ir) {
    boolean fixed =
        IntStream.range(0, 2)
            .mapToObj(node::optionalInput)
            .flatMap(Optional::stream)
            .allMatch(given -> ir.known().constant(given).isPresent());
    boolean brief =
        fixed && node.optionalInput(0).isPresent() && node.number(0) <= MAX_UNROLLED_ROUNDS;
    if (fixed && !node.subgraphs().readsData() && (brief || node.optionalInput(1).isPresent())) {
      Optional<List<OnnxValue>> unrolled = unroll(node, ir, UNROLLING_BUDGET);
      if (unrolled.isPresent()) {
        return unrolled.get();
      }
    }
    try {
      return LoopOperators.loop(node, ir);
    } catch (UnsupportedException refusal) {
      // Unrolled, each round has its own ranks, and sequences have known lengths.
      return (brief ? unroll(node, ir, Limits.ONNX_UNROLLED) : Optional.<List<OnnxValue>>empty())
          .orElseThrow(() -> refusal);
    }
  }

  /** Imports the body of a {@code Loop} once, and returns its outputs. */
  static List<OnnxValue> iterate(NodeContext node, List<OnnxValue> arguments) {
    List<OnnxValue> results = node.run("body", arguments);
    node.check(
        results.size() > Math.max(arguments.size() - 2, node.outputCount()),
        "expects its body to give a condition and a value for each output");
    return results;
  }

  /**
   * Unrolls a loop, such as the one in which PyTorch computes the indices of {@code as_strided}. It
   * gives nothing if a round's condition is not a constant, if the rounds are none or too many, or
   * once the model has unrolled more nodes than {@code budget}.
   */
  private static Optional<List<OnnxValue>> unroll(NodeContext node, Emitter ir, int budget) {
    double rounds = node.optionalInput(0).isPresent() ? node.number(0) : Double.POSITIVE_INFINITY;
    boolean goesOn = node.optionalInput(1).isEmpty() || node.number(1) != 0;
    List<OnnxValue> carried = IntStream.range(2, node.inputCount()).mapToObj(node::value).toList();
    int count = carried.size();
    List<List<OnnxValue>> scanned = new ArrayList<>();
    while (goesOn && scanned.size() < rounds) {
      if (scanned.size() == MAX_UNROLLED_ROUNDS || node.subgraphs().unrolled() > budget) {
        return Optional.empty();
      }
      List<OnnxValue> counters =
          List.of(
              new OnnxValue.Single(ir.scalar(ElementType.I64, scanned.size())),
              new OnnxValue.Single(ir.scalar(ElementType.BOOL, 1)));
      List<OnnxValue> results = iterate(node, Lists.concat(counters, carried));
      Optional<Boolean> next = decided(ir, condition(node, ir, node.tensor(results.get(0))));
      if (next.isEmpty()) {
        return Optional.empty();
      }
      goesOn = next.get();
      carried = results.subList(1, 1 + count);
      scanned.add(Lists.from(results, 1 + count));
    }
    List<OnnxValue> outputs = new ArrayList<>(carried);
    for (int i = 0; count + i < node.outputCount(); i++) {
      if (scanned.isEmpty()) {
        return Optional.empty();
      }
      int at = i;
      List<Node> rows =
          scanned.stream().map(round -> ir.unsqueeze(node.tensor(round.get(at)), 0)).toList();
      outputs.add(new OnnxValue.Single(ir.concat(rows, 0)));
    }
    return Optional.of(outputs);
  }
}
