package dev.ingot.compiler.onnx.control;

import dev.ingot.compiler.onnx.importer.Emitter;
import dev.ingot.compiler.onnx.importer.NodeContext;
import dev.ingot.compiler.onnx.importer.OnnxValue;
import dev.ingot.compiler.onnx.model.OnnxGraph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.list.Lists;
import dev.ingot.ir.op.Binary;
import dev.ingot.ir.type.Dim;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** {@code Loop} and {@code Scan} as loops that run during a call. */
final class LoopOperators {
  private LoopOperators() {}

  /** A carried sequence may only be appended to, and each append becomes a scan output. */
  static List<OnnxValue> loop(NodeContext node, Emitter ir) {
    List<OnnxValue> first = IntStream.range(2, node.inputCount()).mapToObj(node::value).toList();
    List<String> inputs = node.block("body", 2 + first.size()).inputs();
    List<String> names = new ArrayList<>(List.of(inputs.get(0)));
    List<Node> initial = new ArrayList<>();
    for (int i = 0; i < first.size(); i++) {
      if (first.get(i) instanceof OnnxValue.Single single) {
        names.add(inputs.get(2 + i));
        initial.add(single.node());
      }
    }
    Optional<Node> condition =
        node.optionalInput(1).map(given -> ControlOperators.condition(node, ir, given));
    Iterator<Node> results =
        new LoopBuilder(node, ir, names, initial)
            .build(limit(node, ir), condition, (i, carried) -> iterate(node, ir, first, i, carried))
            .iterator();
    List<OnnxValue> outputs = new ArrayList<>(first);
    for (int i = 0; i < first.size(); i++) {
      if (first.get(i) instanceof OnnxValue.Single) {
        outputs.set(i, new OnnxValue.Single(results.next()));
      }
    }
    for (int i = 0; i < first.size(); i++) {
      if (!(first.get(i) instanceof OnnxValue.Single)) {
        outputs.set(i, stacked(node, ir, first.get(i), results.next()));
      }
    }
    results.forEachRemaining(scanned -> outputs.add(new OnnxValue.Single(scanned)));
    return outputs;
  }

  private static Optional<Dim> limit(NodeContext node, Emitter ir) {
    if (node.optionalInput(0).isEmpty()) {
      return Optional.empty();
    }
    Node count = node.input(0);
    node.check(
        count.type().element() == ElementType.I64 && count.type().elementCount().is(1),
        "expects one i64 as its count, but " + NodeContext.describe(count));
    if (ir.known().elements(count).isPresent()) {
      // Exporters write the largest number for a loop that only its condition ends.
      return Optional.of(node.size(0)).filter(limit -> !limit.is(Long.MAX_VALUE));
    }
    Node least = ir.call(Binary.MAX, count, Dim.ZERO);
    return Optional.of(ir.computedSize(ir.call(Binary.MIN, least, Dim.of(Tensor.MAX_ELEMENTS))));
  }

  private static LoopBuilder.Iteration iterate(
      NodeContext node, Emitter ir, List<OnnxValue> first, Node counter, List<Node> carried) {
    List<OnnxValue> arguments = new ArrayList<>();
    arguments.add(new OnnxValue.Single(counter));
    arguments.add(new OnnxValue.Single(ir.scalar(ElementType.BOOL, 1)));
    Iterator<Node> tensors = carried.iterator();
    for (OnnxValue value : first) {
      arguments.add(
          value instanceof OnnxValue.Single
              ? new OnnxValue.Single(tensors.next())
              : new OnnxValue.Growing(arguments.size() - 2, List.of()));
    }
    List<OnnxValue> results = ControlOperators.iterate(node, arguments);
    List<Node> next = new ArrayList<>();
    List<Node> rows = new ArrayList<>();
    for (int i = 0; i < first.size(); i++) {
      if (first.get(i) instanceof OnnxValue.Single) {
        next.add(node.tensor(results.get(1 + i)));
      } else if (results.get(1 + i) instanceof OnnxValue.Growing grown
          && grown.carried() == i
          && grown.appended().size() == 1) {
        rows.add(grown.appended().get(0));
      } else {
        throw node.unsupported("that does other than append one tensor to a carried sequence");
      }
    }
    Lists.from(results, 1 + first.size()).forEach(row -> rows.add(node.tensor(row)));
    // ONNX Runtime obeys the body's condition even in a loop that is given no first one.
    Node condition = ControlOperators.condition(node, ir, node.tensor(results.get(0)));
    return new LoopBuilder.Iteration(Optional.of(condition), next, rows);
  }

  private static OnnxValue stacked(NodeContext node, Emitter ir, OnnxValue first, Node rows) {
    List<Node> parts = new ArrayList<>();
    if (first instanceof OnnxValue.Several several) {
      several.nodes().forEach(item -> parts.add(ir.unsqueeze(item, 0)));
    } else if (first instanceof OnnxValue.Stacked stacked) {
      parts.add(stacked.rows());
    } else {
      throw node.unsupported("that appends to a sequence of an outer loop");
    }
    parts.add(rows);
    return new OnnxValue.Stacked(node.subgraphs().outside(ir.concat(parts, 0)));
  }

  /** Each iteration gathers its rows of the scanned inputs by the counter. */
  static List<Node> scan(NodeContext node, Emitter ir) {
    int scanned = node.positive("num_scan_inputs");
    int states = node.inputCount() - scanned;
    node.check(states >= 0, "expects at least " + scanned + " inputs");
    OnnxGraph body = node.block("body", node.inputCount());
    node.check(body.outputs().size() >= states, "expects its body to give each state");
    List<Node> sequences = scanInputs(node, ir, states);
    List<String> names =
        Lists.concat(List.of(node.name() + ".step"), body.inputs().subList(0, states));
    List<Node> results =
        new ArrayList<>(
            new LoopBuilder(node, ir, names, node.inputs().subList(0, states))
                .build(
                    Optional.of(sequences.get(0).type().size(0)),
                    Optional.empty(),
                    (counter, carried) -> step(node, ir, sequences, counter, carried)));
    int outputs = results.size() - states;
    List<Long> axes = perValue(node, "scan_output_axes", outputs);
    List<Long> directions = perValue(node, "scan_output_directions", outputs);
    for (int i = 0; i < outputs; i++) {
      Node rows = results.get(states + i);
      Node ordered = directions.get(i) == 0 ? rows : ir.reverse(rows, 0);
      results.set(states + i, ir.moveAxis(ordered, 0, node.axis(axes.get(i), rows.type().rank())));
    }
    return results;
  }

  /** Returns the scanned inputs with their steps along the first axis, in the order of scanning. */
  private static List<Node> scanInputs(NodeContext node, Emitter ir, int states) {
    int count = node.inputCount() - states;
    List<Long> axes = perValue(node, "scan_input_axes", count);
    List<Long> directions = perValue(node, "scan_input_directions", count);
    List<Node> sequences = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      Node given = node.input(states + i, 1);
      Node steps = ir.moveAxis(given, node.axis(axes.get(i), given.type().rank()), 0);
      if (i > 0) {
        // This requires that all have one length.
        steps = ir.reshape(steps, 0, 1, List.of(sequences.get(0).type().size(0)));
      }
      sequences.add(
          node.subgraphs().outside(directions.get(i) == 0 ? steps : ir.reverse(steps, 0)));
    }
    return sequences;
  }

  private static LoopBuilder.Iteration step(
      NodeContext node, Emitter ir, List<Node> sequences, Node counter, List<Node> states) {
    List<Node> rows = sequences.stream().map(steps -> ir.gather(steps, counter, 0)).toList();
    List<OnnxValue> arguments =
        Lists.concat(states, rows).stream().<OnnxValue>map(OnnxValue.Single::new).toList();
    List<Node> results = node.run("body", arguments).stream().map(node::tensor).toList();
    return new LoopBuilder.Iteration(
        Optional.empty(), results.subList(0, states.size()), Lists.from(results, states.size()));
  }

  private static List<Long> perValue(NodeContext node, String attribute, int count) {
    List<Long> given = node.integers(attribute).orElse(Collections.nCopies(count, 0L));
    node.check(given.size() == count, "expects " + count + " " + attribute + ", but has " + given);
    return given;
  }
}
