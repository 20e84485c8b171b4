package dev.ingot.patterns.attention;

import dev.ingot.ir.graph.Node;
import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Conversion;
import dev.ingot.ir.op.Op;
import dev.ingot.ir.op.OpCall;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Makes detached nodes, and simplifies those that have a known number as an operand. Equal
 * expressions are one node. A result may lack axes along which it would not vary.
 */
final class MaskAlgebra {
  private final Map<Tensor, Node> numbers = new HashMap<>();
  private final Map<Application, Node> calls = new HashMap<>();

  private record Application(OpCall call, List<Node> operands) {}

  /** Returns the value of a constant that has one number. */
  static Optional<Double> numberOf(Node node) {
    return node.isConstant()
            && node.type().elementCount().is(1)
            && node.type().element() != ElementType.STRING
        ? Optional.of(node.load().getDouble(0))
        : Optional.empty();
  }

  static boolean isNumber(Node node, double value) {
    return numberOf(node).filter(number -> number == value).isPresent();
  }

  Node number(ElementType element, double value) {
    Tensor scalar = Tensor.zeros(element);
    scalar.setDouble(0, value);
    return number(scalar);
  }

  Node number(Tensor single) {
    return numbers.computeIfAbsent(single.reshape(), Node::constant);
  }

  Node call(OpCall call, Node... operands) {
    return calls.computeIfAbsent(
        new Application(call, List.of(operands)), any -> Node.call(call, operands));
  }

  /** Applies the pointwise call of {@code original} to other operands. */
  Node like(Node original, List<Node> operands) {
    OpCall call = original.plainCall().orElseThrow();
    if (operands.stream().allMatch(operand -> numberOf(operand).isPresent())) {
      return number(call.evaluate(operands.stream().map(Node::load).toList()));
    }
    return simplified(call, operands)
        .or(() -> sameForEitherChoice(call, operands))
        .orElseGet(
            () ->
                isSame(operands, original) ? original : call(call, operands.toArray(Node[]::new)));
  }

  /** Evaluates a call of numbers and of one choice between two, if the choice does not matter. */
  private Optional<Node> sameForEitherChoice(OpCall call, List<Node> operands) {
    List<Node> open = operands.stream().filter(x -> numberOf(x).isEmpty()).toList();
    Node choice = open.get(0);
    if (open.size() > 1
        || !choice.is(Conversion.WHERE)
        || Stream.of(1, 2).anyMatch(i -> numberOf(choice.operand(i)).isEmpty())) {
      return Optional.empty();
    }
    List<Node> results =
        Stream.of(choice.operand(1), choice.operand(2))
            .map(chosen -> operands.stream().map(x -> (x == choice ? chosen : x).load()).toList())
            .map(values -> number(call.evaluate(values)))
            .toList();
    return Optional.of(results.get(1))
        .filter(x -> isNumber(results.get(0), numberOf(x).orElseThrow()));
  }

  private static boolean isSame(List<Node> operands, Node original) {
    for (int i = 0; i < operands.size(); i++) {
      if (operands.get(i) != original.operand(i) && numberOf(original.operand(i)).isEmpty()) {
        return false;
      }
    }
    return true;
  }

  private Optional<Node> simplified(OpCall call, List<Node> operands) {
    Op op = call.op();
    if (op == Conversion.WHERE) {
      return selection(call, operands.get(0), operands.get(1), operands.get(2));
    }
    for (int i = 0; operands.size() == 2 && i < 2; i++) {
      boolean zero = isNumber(operands.get(i), 0);
      boolean one = isNumber(operands.get(i), 1);
      if ((op == Binary.AND && zero) || (op == Binary.OR && one)) {
        return Optional.of(operands.get(i));
      }
      if (((op == Binary.AND || op == Binary.MUL) && one)
          || ((op == Binary.OR || op == Binary.ADD) && zero)) {
        return Optional.of(operands.get(1 - i));
      }
    }
    return Optional.empty();
  }

  private Optional<Node> selection(OpCall where, Node condition, Node ifTrue, Node ifFalse) {
    if (numberOf(condition).isPresent() || ifTrue == ifFalse) {
      return Optional.of(isNumber(condition, 0) ? ifFalse : ifTrue);
    }
    // What is cast to false is zero, as in x.masked_fill(x.bool(), fill).
    return condition.is(Conversion.CAST) && condition.operand(0) == ifFalse
        ? Optional.of(call(where, condition, ifTrue, number(ifFalse.type().element(), 0)))
        : Optional.empty();
  }
}
