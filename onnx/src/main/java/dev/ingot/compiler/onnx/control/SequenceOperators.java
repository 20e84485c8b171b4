package dev.ingot.compiler.onnx.control;

import dev.ingot.compiler.onnx.importer.Emitter;
import dev.ingot.compiler.onnx.importer.NodeContext;
import dev.ingot.compiler.onnx.importer.OnnxValue;
import dev.ingot.compiler.onnx.importer.Operator;
import dev.ingot.compiler.onnx.standard.SliceOperators;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.list.Lists;
import dev.ingot.ir.type.Dim;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.limit.Limits;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.stream.LongStream;

/** Sequences of known length, which exporters write for lists such as the result of a split. */
public final class SequenceOperators {

  public static final List<Operator> ALL =
      List.of(
          maker("SequenceEmpty", (node, ir) -> List.of()).inputs(0).attributes("dtype"),
          maker("SequenceConstruct", (node, ir) -> node.inputs()).inputs(Operator.ANY_NUMBER),
          Operator.ofValues("SequenceInsert", (node, ir) -> List.of(insert(node, ir)))
              .inputs(3)
              .constants(2),
          maker("SplitToSequence", SequenceOperators::split)
              .inputs(2)
              .constants(1)
              .attributes("axis keepdims"),
          Operator.of("SequenceAt", SequenceOperators::at).inputs(2),
          Operator.of("SequenceLength", SequenceOperators::length).typeOnly(0),
          Operator.of("ConcatFromSequence", SequenceOperators::concat).attributes("axis new_axis"));

  private SequenceOperators() {}

  private static Operator maker(String name, BiFunction<NodeContext, Emitter, List<Node>> items) {
    return Operator.ofValues(
        name,
        (node, ir) -> {
          List<Node> sequence = items.apply(node, ir);
          checkLength(node, sequence.size());
          return List.of(new OnnxValue.Several(sequence));
        });
  }

  private static void checkLength(NodeContext node, long length) {
    if (length > Limits.ONNX_SEQUENCE) {
      throw node.unsupported("of more than " + Limits.ONNX_SEQUENCE + " tensors");
    }
  }

  private static OnnxValue insert(NodeContext node, Emitter ir) {
    boolean appends = node.optionalInput(2).isEmpty();
    if (appends && node.value(0) instanceof OnnxValue.Growing growing) {
      return new OnnxValue.Growing(
          growing.carried(), Lists.concat(growing.appended(), List.of(node.input(1))));
    }
    if (appends && node.value(0) instanceof OnnxValue.Stacked stacked) {
      Node row = ir.unsqueeze(node.input(1), 0);
      return new OnnxValue.Stacked(ir.concat(List.of(stacked.rows(), row), 0));
    }
    List<Node> items = new ArrayList<>(node.sequence(0));
    int end = items.size();
    items.add(node.optionalInput(2).isPresent() ? position(node, 2, end) : end, node.input(1));
    checkLength(node, items.size());
    return new OnnxValue.Several(items);
  }

  private static Node length(NodeContext node, Emitter ir) {
    return node.value(0) instanceof OnnxValue.Stacked stacked
        ? ir.scalar(ElementType.I64, stacked.rows().type().size(0))
        : ir.scalar(ElementType.I64, node.sequence(0).size());
  }

  /** A position that is computed picks from the stacked tensors, which then need one shape. */
  private static Node at(NodeContext node, Emitter ir) {
    if (node.value(0) instanceof OnnxValue.Stacked stacked) {
      return ir.gather(stacked.rows(), ir.reshape(node.input(1), List.of()), 0);
    }
    if (!ir.known().isFixed(node.input(1))
        && node.sequence(0).stream().map(Node::type).distinct().count() == 1) {
      List<Node> rows = node.sequence(0).stream().map(item -> ir.unsqueeze(item, 0)).toList();
      return ir.gather(ir.concat(rows, 0), ir.reshape(node.input(1), List.of()), 0);
    }
    return node.sequence(0).get(position(node, 1, node.sequence(0).size() - 1));
  }

  private static int position(NodeContext node, int input, int last) {
    int length = node.sequence(0).size();
    long given = (long) node.number(input);
    node.check(
        given >= -length && given <= last,
        "is given position " + given + " in a sequence of " + length);
    return (int) (given < 0 ? given + length : given);
  }

  private static List<Node> split(NodeContext node, Emitter ir) {
    int axis = node.axis(0);
    Optional<Node> given = node.optionalInput(1);
    if (given.filter(split -> split.type().rank() > 0).isPresent()) {
      List<Dim> sizes = ir.computed().sizes(node, 1);
      checkLength(node, sizes.size());
      return SliceOperators.split(node, ir, axis, sizes);
    }
    Dim length = node.input(0).type().size(axis);
    Dim part = given.isPresent() ? node.size(1) : Dim.ONE;
    node.check(!Dim.ZERO.isAtLeast(part), "expects parts of at least 1, but has " + part);
    Dim count = length.plus(part).plus(-1).floorDiv(part);
    if (!count.isConstant()) {
      throw node.needsFixed("into a symbolic number of parts", List.of(count));
    }
    checkLength(node, count.value());
    List<Dim> sizes =
        LongStream.range(0, count.value())
            .mapToObj(i -> ir.algebra().min(part, length.minus(part.times(i))))
            .toList();
    List<Node> parts = SliceOperators.split(node, ir, axis, sizes);
    return given.isPresent() || node.flag("keepdims", true)
        ? parts
        : parts.stream().map(item -> ir.squeeze(item, List.of(axis))).toList();
  }

  private static Node concatStacked(NodeContext node, Emitter ir, Node rows) {
    boolean stacks = node.flag("new_axis", false);
    int axis = node.axis(node.integer("axis"), rows.type().rank() - (stacks ? 0 : 1));
    Node moved = ir.moveAxis(rows, 0, axis);
    List<Dim> shape = moved.type().shape();
    return stacks
        ? moved
        : ir.reshape(moved, axis, axis + 2, List.of(shape.get(axis).times(shape.get(axis + 1))));
  }

  private static Node concat(NodeContext node, Emitter ir) {
    if (node.value(0) instanceof OnnxValue.Stacked stacked) {
      return concatStacked(node, ir, stacked.rows());
    }
    List<Node> items = node.sequence(0);
    node.check(!items.isEmpty(), "expects a sequence that is not empty");
    int rank = items.get(0).type().rank();
    node.check(
        items.stream().allMatch(item -> item.type().rank() == rank), "expects tensors of one rank");
    boolean stacks = node.flag("new_axis", false);
    int axis = node.axis(node.integer("axis"), stacks ? rank + 1 : rank);
    return ir.concat(
        stacks ? items.stream().map(item -> ir.unsqueeze(item, axis)).toList() : items, axis);
  }
}
