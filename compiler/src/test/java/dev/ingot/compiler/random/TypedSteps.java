package dev.ingot.compiler.random;

import static dev.ingot.ir.op.Attributes.AXIS;
import static dev.ingot.ir.op.Attributes.SIZE;
import static dev.ingot.tensor.ElementType.F32;

import dev.ingot.ir.graph.Node;
import dev.ingot.ir.graph.Walk;
import dev.ingot.ir.op.Assembly;
import dev.ingot.ir.op.Attributes;
import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Bitwise;
import dev.ingot.ir.op.Categorical;
import dev.ingot.ir.op.Conversion;
import dev.ingot.ir.op.Movement;
import dev.ingot.ir.op.Op;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.Unary;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.view.Permutation;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;

/**
 * Steps that pass through another element type, and end in {@code f32} again. What rounds or
 * compares starts from a new input, which is the same wherever the graph runs.
 */
final class TypedSteps {
  private static final List<ElementType> INTEGERS =
      Arrays.stream(ElementType.values()).filter(ElementType::isInteger).toList();

  private final Sketch s;
  private final UnaryOperator<Node> plainStep;

  TypedSteps(Sketch sketch, UnaryOperator<Node> plainStep) {
    this.s = sketch;
    this.plainStep = plainStep;
  }

  Node step(Node x) {
    List<Dim> shape = s.partner(x).type().shape();
    return switch (s.between(0, 4)) {
      case 0 -> Node.call(Binary.ADD, x, halves(shape));
      case 1 -> Node.call(Binary.ADD, x, integers(shape));
      case 2 -> Node.call(Binary.MUL, x, strings(shape));
      default -> inDoubles(plainStep.apply(x));
    };
  }

  /** Makes the new nodes of a step again, with {@code f64} for {@code f32}. */
  private Node inDoubles(Node result) {
    Map<Node, Node> wide = new HashMap<>();
    for (Node node : Walk.ancestry(List.of(result), s.graph::contains)) {
      List<Node> operands =
          node.operands().stream()
              .map(operand -> wide.computeIfAbsent(operand, TypedSteps::widened))
              .toList();
      node.plainCall().ifPresent(call -> wide.put(node, Node.call(call, operands)));
    }
    return cast(wide.getOrDefault(result, result), F32);
  }

  private static Node widened(Node x) {
    return x.type().element() == F32 ? cast(x, ElementType.F64) : x;
  }

  private Node halves(List<Dim> shape) {
    ElementType half = s.pick(ElementType.F16, ElementType.BF16);
    return switch (s.between(0, 2)) {
      case 0 -> cast(moved(s.exact(half, shape)), F32);
      case 1 -> cast(moved(cast(s.exact(s.pick(F32, ElementType.F64), shape), half)), F32);
      default -> Node.call(s.pick(Unary.ROUND_F16, Unary.ROUND_BF16), s.exact(F32, shape));
    };
  }

  /** Products wrap in the narrow types, and the last three bits are kept. */
  private Node integers(List<Dim> shape) {
    ElementType type = s.pick(INTEGERS);
    Node value = moved(cast(s.exact(s.pick(type, s.pick(INTEGERS)), shape), type));
    for (int left = s.between(0, 3); left > 0; left--) {
      Op op =
          s.<Op>pick(
              Binary.ADD,
              Binary.SUB,
              Binary.MUL,
              Binary.MAX,
              Binary.MIN,
              Bitwise.BIT_XOR,
              Bitwise.BIT_OR);
      value =
          type.isUnsigned() && s.chance(0.3)
              ? Node.call(
                  s.<Op>pick(Bitwise.SHIFT_LEFT, Bitwise.SHIFT_RIGHT, Binary.DIV),
                  value,
                  number(type, 3))
              : Node.call(op, value, s.chance(0.5) ? s.exact(type, shape) : number(type, 101));
    }
    return cast(Node.call(Bitwise.BIT_AND, value, number(type, 7)), F32);
  }

  private Node strings(List<Dim> shape) {
    Node words = moved(s.exact(ElementType.STRING, shape));
    Node found =
        s.chance(0.5)
            ? Node.call(Categorical.INDEX_OF, words, s.integers(ElementType.STRING, 3))
            : Node.call(Binary.EQUAL, words, s.exact(ElementType.STRING, shape));
    return cast(found, F32);
  }

  /** Sends a value through copies and views that leave it its shape. */
  private Node moved(Node x) {
    int rank = x.type().rank();
    if (rank == 0 || s.chance(0.3)) {
      return x;
    }
    List<Integer> perm = s.permutation(rank);
    Node turned = Node.call(OpCall.transpose(perm), x);
    Dim size = turned.type().size(0);
    Node twice = Node.call(OpCall.of(Assembly.CONCAT).with(AXIS, 0), turned, turned);
    OpCall middle =
        OpCall.of(Movement.SLICE).with(AXIS, 0).with(Movement.START, Dim.ONE).with(SIZE, size);
    return Node.call(
        OpCall.transpose(Permutation.of(perm).inverse().toList()), Node.call(middle, twice));
  }

  private static Node number(ElementType type, long value) {
    return Node.constant(Tensor.of(new long[] {value}).cast(type));
  }

  private static Node cast(Node x, ElementType type) {
    return Node.call(OpCall.of(Conversion.CAST).with(Attributes.TYPE, type), x);
  }
}
