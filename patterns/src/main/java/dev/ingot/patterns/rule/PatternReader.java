package dev.ingot.patterns.rule;

import static dev.ingot.patterns.rule.Arguments.Kind.ATTRIBUTE;
import static dev.ingot.patterns.rule.Arguments.Kind.VALUE;

import dev.ingot.ir.list.Lists;
import dev.ingot.ir.op.Op;
import dev.ingot.ir.op.Trait;
import dev.ingot.ir.text.SourceText;
import dev.ingot.tensor.limit.Limits;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.antlr.v4.runtime.Token;

/** Reads the left side of a rule, and declares the variables that it binds. */
final class PatternReader {

  private final SourceText source;
  private final Vocabulary vocabulary;

  PatternReader(SourceText source, Vocabulary vocabulary) {
    this.source = source;
    this.vocabulary = vocabulary;
  }

  Pattern root(Tree tree) {
    Pattern pattern = read(tree);
    if (pattern.roots().isEmpty()) {
      throw source.error(tree.start(), "a pattern starts with a call, such as relu(x) or x * y");
    }
    return pattern;
  }

  private Pattern read(Tree tree) {
    if (tree instanceof Tree.Labelled labelled && labelled.tree() instanceof Tree.Term term) {
      return named(labelled.start(), term);
    }
    if (tree instanceof Tree.Term term) {
      if (term.called()) {
        return call(Optional.empty(), term);
      }
      if (term.names().size() > 1 || isKind(term)) {
        throw source.error(term.start(), "give this a name, as in k:" + term.name());
      }
      vocabulary.declare(term.start(), term.name(), VALUE, Set.of());
      return new Pattern.Any(term.name());
    }
    if (tree instanceof Tree.Datum datum && datum.number().isPresent()) {
      return new Pattern.Literal(datum.number().get());
    }
    throw source.error(
        tree.start(),
        tree instanceof Tree.Piped
            ? "|> belongs in a replacement; k:Kernel matches a fused kernel"
            : "expected a call, a name or a number");
  }

  private static boolean isKind(Tree.Term term) {
    return term.name().equals(Vocabulary.CONSTANT)
        || Set.of(Trait.values()).stream()
            .anyMatch(trait -> Vocabulary.print(trait).equals(term.name()));
  }

  private Pattern named(Token label, Tree.Term term) {
    String name = label.getText();
    if (term.name().equals(Vocabulary.CONSTANT) && !term.called()) {
      vocabulary.declare(label, name, VALUE, Set.of());
      return new Pattern.AnyConstant(name);
    }
    Set<Op> ops = vocabulary.ops(term);
    vocabulary.declare(label, name, VALUE, ops);
    return term.called() ? call(Optional.of(name), term) : new Pattern.Headed(name, ops);
  }

  private Pattern call(Optional<String> name, Tree.Term term) {
    Set<Op> ops = vocabulary.ops(term);
    List<Tree> given = term.operands();
    boolean open = !given.isEmpty() && given.get(given.size() - 1) instanceof Tree.Rest;
    if (open) {
      Token rest = given.get(given.size() - 1).start();
      if (vocabulary.find(Vocabulary.REST).isPresent()) {
        throw source.error(rest, "a pattern may have ... once");
      }
      vocabulary.declare(rest, Vocabulary.REST, VALUE, Set.of());
    }
    List<Pattern> operands = Lists.dropLast(given, open ? 1 : 0).stream().map(this::read).toList();
    vocabulary.expectOperands(term, ops, operands.size(), open);
    if (name.isEmpty()) {
      vocabulary.expectRequired(term, ops);
    }
    Map<String, Pattern.AttributePattern> attributes = new HashMap<>();
    term.attributes().forEach((key, keyword) -> attributes.put(key, setting(ops, keyword)));

    Op first = ops.iterator().next();
    return name.isEmpty() && !open && ops.size() == 1 && first.has(Trait.ASSOCIATIVE)
        ? nest(term, first, operands)
        : new Pattern.Apply(name, ops, operands, open, Map.copyOf(attributes));
  }

  private Pattern nest(Tree.Term term, Op op, List<Pattern> operands) {
    List<Pattern> terms = new ArrayList<>();
    for (Pattern operand : operands) {
      terms.addAll(
          operand instanceof Pattern.Nest inner && inner.op() == op
              ? inner.terms()
              : List.of(operand));
    }
    if (terms.size() > Limits.RULE_TERMS) {
      throw source.error(
          term.start(), "a product or sum in a pattern may have " + Limits.RULE_TERMS + " terms");
    }
    return new Pattern.Nest(op, List.copyOf(terms));
  }

  private Pattern.AttributePattern setting(Set<Op> ops, Tree.Keyword keyword) {
    vocabulary.expectAttribute(ops, keyword);
    if (keyword.value() instanceof Tree.Datum datum) {
      return new Pattern.AttributePattern.Fixed(datum.value());
    }
    if (keyword.value() instanceof Tree.Term term && !term.called() && term.names().size() == 1) {
      vocabulary.declare(term.start(), term.name(), ATTRIBUTE, Set.of());
      return new Pattern.AttributePattern.Bound(term.name());
    }
    throw source.error(
        keyword.value().start(), "a pattern gives an attribute a name or a plain value");
  }
}
