package dev.ingot.patterns.rule;

import static dev.ingot.patterns.rule.Arguments.Kind.ATTRIBUTE;
import static dev.ingot.patterns.rule.Arguments.Kind.VALUE;

import dev.ingot.ir.graph.Node;
import dev.ingot.ir.op.AttributeValue;
import dev.ingot.ir.op.Op;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.Ops;
import dev.ingot.ir.op.Trait;
import dev.ingot.ir.text.SourceText;
import dev.ingot.ir.text.Syntax;
import dev.ingot.ir.type.TypeException;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/** Checks the guards and the replacement of a rule, and compiles them to functions of a match. */
final class ReplacementReader {
  private final SourceText source;
  private final Vocabulary vocabulary;
  private boolean fuses;

  ReplacementReader(SourceText source, Vocabulary vocabulary) {
    this.source = source;
    this.vocabulary = vocabulary;
  }

  /** Tells whether anything read so far had a {@code |>}. */
  boolean fuses() {
    return fuses;
  }

  Rule.Condition condition(Tree.Term term) {
    Guard guard =
        find(Guard.values(), term)
            .orElseThrow(
                () ->
                    source.error(
                        term.start(),
                        "unknown guard "
                            + term.name()
                            + "; there are "
                            + Arrays.toString(Guard.values())));
    return new Rule.Condition(guard, arguments(term, guard.parameters()));
  }

  Function<Scope, Node> value(Tree tree) {
    if (tree instanceof Tree.Datum datum && datum.number().isPresent()) {
      return scope -> Node.literal(datum.number().orElseThrow());
    }
    if (tree instanceof Tree.Piped piped) {
      return piped(piped);
    }
    if (!(tree instanceof Tree.Term term)) {
      throw source.error(
          tree.start(),
          tree instanceof Tree.Running
              ? "_ is the value so far, which only a post-op has"
              : "expected a value here");
    }
    if (!term.called()) {
      vocabulary.expectBound(term.start(), term.name(), VALUE);
      return scope -> scope.capture().value(term.name());
    }
    if (find(RuleFunction.values(), term).isPresent() && vocabulary.find(term.name()).isEmpty()) {
      return function(term, VALUE).andThen(Node.class::cast);
    }
    Function<Scope, OpCall> call = call(term, term.operands().size());
    Function<Scope, List<Node>> operands = operands(term.operands());
    return scope -> {
      OpCall head = call.apply(scope);
      return Node.call(
          head,
          head.op().has(Trait.MOVEMENT) ? operands.apply(scope) : coerce(operands.apply(scope)));
    };
  }

  /** Returns the ops that may compute the result of {@code tree}, or none if that is unknown. */
  Set<Op> lastOps(Tree tree) {
    Tree last = tree instanceof Tree.Piped piped ? piped.step() : tree;
    return last instanceof Tree.Term term
        ? Ops.named(term.name()).filter(op -> term.called()).map(Set::of).orElse(Set.of())
        : Set.of();
  }

  private Function<Scope, Node> piped(Tree.Piped piped) {
    fuses = true;
    Function<Scope, Node> kernel = value(piped.source());
    Tree.Term step = piped.step();
    List<Tree> others =
        step.operands().stream().filter(operand -> !(operand instanceof Tree.Running)).toList();
    int position =
        step.operands().stream()
            .takeWhile(operand -> !(operand instanceof Tree.Running))
            .toList()
            .size();
    if (!step.operands().isEmpty() && others.size() != step.operands().size() - 1) {
      throw source.error(
          step.start(), "mark the place of the value so far with one _, as in add(_, x)");
    }
    Function<Scope, OpCall> call = call(step, others.size() + 1);
    if (ops(step).stream().noneMatch(op -> op.has(Trait.POST_OP))) {
      throw source.error(step.start(), step.name() + " cannot be a post-op");
    }
    Function<Scope, List<Node>> operands = operands(others);
    return scope -> {
      Node before = kernel.apply(scope);
      if (scope.graph().contains(before)) {
        scope.redone().add(before);
      }
      return before.then(call.apply(scope), position, operands.apply(scope));
    };
  }

  /**
   * Reads the op and attributes of a call. A name from the pattern brings those that it matched.
   */
  private Function<Scope, OpCall> call(Tree.Term term, int operandCount) {
    Set<Op> ops = ops(term);
    boolean open = term.operands().stream().anyMatch(Tree.Rest.class::isInstance);
    vocabulary.expectOperands(term, ops, open ? operandCount - 1 : operandCount, open);
    Function<Scope, OpCall> call;
    if (isMatchedCall(term)) {
      call = scope -> matchedCall(scope, term.name());
    } else {
      vocabulary.expectRequired(term, ops);
      call = scope -> OpCall.of(ops.iterator().next());
    }
    for (Tree.Keyword keyword : term.attributes().values()) {
      vocabulary.expectAttribute(ops, keyword);
      Function<Scope, OpCall> before = call;
      Function<Scope, AttributeValue> value = attribute(keyword.value());
      call = scope -> before.apply(scope).with(keyword.key().getText(), value.apply(scope));
    }
    return call;
  }

  private static OpCall matchedCall(Scope scope, String name) {
    Node node = scope.capture().value(name);
    scope.redone().add(node);
    return node.plainCall()
        .orElseThrow(() -> new TypeException(node + " has post-ops, which a call would lose"));
  }

  private boolean isMatchedCall(Tree.Term term) {
    return vocabulary.find(term.name()).filter(variable -> !variable.ops().isEmpty()).isPresent();
  }

  private Set<Op> ops(Tree.Term term) {
    if (isMatchedCall(term)) {
      return vocabulary.find(term.name()).orElseThrow().ops();
    }
    List<String> known =
        Stream.concat(
                Ops.all().stream().map(Op::mnemonic),
                Stream.of(RuleFunction.values()).map(String::valueOf))
            .toList();
    return Set.of(
        Ops.named(term.name())
            .orElseThrow(
                () ->
                    source.error(
                        term.start(),
                        term.name()
                            + " is no op, function, or call that the pattern names"
                            + Syntax.suggest(term.name(), known))));
  }

  private Function<Scope, List<Node>> operands(List<Tree> trees) {
    List<Function<Scope, List<Node>>> parts = new ArrayList<>();
    for (Tree tree : trees) {
      if (tree instanceof Tree.Rest) {
        vocabulary.expectBound(tree.start(), Vocabulary.REST, VALUE);
        parts.add(scope -> scope.capture().rest());
      } else {
        parts.add(value(tree).andThen(List::of));
      }
    }
    return scope -> parts.stream().flatMap(part -> part.apply(scope).stream()).toList();
  }

  /** A whole number that a rule writes beside an integer operand takes that operand's type. */
  private static List<Node> coerce(List<Node> operands) {
    if (operands.size() != 2) {
      return operands;
    }
    return List.of(
        coerce(operands.get(0), operands.get(1)), coerce(operands.get(1), operands.get(0)));
  }

  private static Node coerce(Node operand, Node beside) {
    ElementType element = beside.type().element();
    if (!operand.isLiteral() || !(element.isInteger() || element == ElementType.F64)) {
      return operand;
    }
    double value = operand.load().getDouble(0);
    Tensor converted = operand.load().cast(element);
    return converted.getDouble(0) == value ? Node.constant(converted) : operand;
  }

  private Function<Scope, AttributeValue> attribute(Tree tree) {
    if (tree instanceof Tree.Datum datum) {
      return scope -> datum.value();
    }
    if (tree instanceof Tree.Term term && !term.called()) {
      vocabulary.expectBound(term.start(), term.name(), ATTRIBUTE);
      return scope -> scope.capture().attribute(term.name());
    }
    if (tree instanceof Tree.Term term && find(RuleFunction.values(), term).isPresent()) {
      return function(term, ATTRIBUTE).andThen(AttributeValue.class::cast);
    }
    throw source.error(
        tree.start(), "expected an attribute here; number(c) turns a constant into one");
  }

  private Function<Scope, Object> function(Tree.Term term, Arguments.Kind expected) {
    RuleFunction function = find(RuleFunction.values(), term).orElseThrow();
    if (function.result() != expected) {
      throw source.error(
          term.start(),
          "expected %s, but %s gives %s"
              .formatted(
                  Vocabulary.describe(expected), function, Vocabulary.describe(function.result())));
    }
    return arguments(term, function.parameters()).andThen(function::apply);
  }

  private Function<Scope, Arguments> arguments(Tree.Term term, List<Arguments.Kind> kinds) {
    if (term.operands().size() != kinds.size() || !term.attributes().isEmpty()) {
      throw source.error(
          term.start(),
          term.name()
              + " takes "
              + String.join(" and ", kinds.stream().map(Vocabulary::describe).toList()));
    }
    List<Function<Scope, ?>> parts = new ArrayList<>();
    for (int i = 0; i < kinds.size(); i++) {
      parts.add(
          kinds.get(i) == VALUE
              ? value(term.operands().get(i))
              : attribute(term.operands().get(i)));
    }
    return scope ->
        new Arguments(
            scope.graph(),
            scope.budget(),
            parts.stream().<Object>map(part -> part.apply(scope)).toList());
  }

  private static <T> Optional<T> find(T[] choices, Tree.Term term) {
    return Stream.of(choices).filter(choice -> choice.toString().equals(term.name())).findFirst();
  }
}
