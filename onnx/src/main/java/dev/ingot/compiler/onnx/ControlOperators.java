package dev.ingot.compiler.onnx;

import dev.ingot.ir.graph.Node;
import dev.ingot.ir.list.Lists;
import dev.ingot.tensor.ElementType;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** Control flow that is decided while a model is imported. The graph itself has none. */
final class ControlOperators {
  static final String LOOP = "Loop";

  static final List<Operator> ALL =
      List.of(
          Operator.ofValues("If", ControlOperators::choose)
              .constants(0)
              .attributes("then_branch else_branch"),
          Operator.ofValues(LOOP, ControlOperators::unroll)
              .inputs(Operator.ANY_NUMBER)
              .constants(0, 1)
              .attributes("body"));

  private ControlOperators() {}

  private static List<OnnxValue> choose(Use node, Emitter ir) {
    return node.run(node.number(0) != 0 ? "then_branch" : "else_branch", List.of());
  }

  /**
   * Unrolls a loop over constants and sizes, such as the one in which PyTorch computes the indices
   * of {@code as_strided}. {@link Survey} has refused any loop that reads an input's elements.
   */
  private static List<OnnxValue> unroll(Use node, Emitter ir) {
    double rounds = node.optionalInput(0).isPresent() ? node.number(0) : Double.POSITIVE_INFINITY;
    boolean conditional = node.optionalInput(1).isPresent();
    boolean goesOn = !conditional || node.number(1) != 0;
    List<OnnxValue> carried = IntStream.range(2, node.inputCount()).mapToObj(node::value).toList();
    int count = carried.size();
    List<List<OnnxValue>> scanned = new ArrayList<>();
    while (goesOn && scanned.size() < rounds) {
      List<OnnxValue> counters =
          List.of(
              new OnnxValue.Single(ir.scalar(ElementType.I64, scanned.size())),
              new OnnxValue.Single(ir.scalar(ElementType.BOOL, 1)));
      List<OnnxValue> results = node.run("body", Lists.concat(counters, carried));
      node.check(
          results.size() > Math.max(count, node.outputCount()),
          "expects its body to give a condition and a value for each output");
      goesOn = !conditional || isTrue(node, ir, node.tensor(results.get(0)));
      carried = results.subList(1, 1 + count);
      scanned.add(Lists.from(results, 1 + count));
    }
    List<OnnxValue> outputs = new ArrayList<>(carried);
    for (int i = 0; count + i < node.outputCount(); i++) {
      if (scanned.isEmpty()) {
        throw node.unsupported("of no rounds that has scan outputs");
      }
      int at = i;
      List<Node> rows =
          scanned.stream().map(round -> ir.unsqueeze(node.tensor(round.get(at)), 0)).toList();
      outputs.add(new OnnxValue.Single(ir.concat(rows, 0)));
    }
    return outputs;
  }

  private static boolean isTrue(Use node, Emitter ir, Node condition) {
    return ir.known()
        .constant(ir.reshape(condition, List.of()))
        .map(value -> value.getLong(0) != 0)
        .orElseThrow(() -> node.unsupported("whose condition varies with a symbolic size"));
  }
}
