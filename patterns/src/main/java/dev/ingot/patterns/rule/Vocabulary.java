package dev.ingot.patterns.rule;

import dev.ingot.ir.op.Attribute;
import dev.ingot.ir.op.Op;
import dev.ingot.ir.op.Ops;
import dev.ingot.ir.op.Trait;
import dev.ingot.ir.text.SourceText;
import dev.ingot.ir.text.Syntax;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.antlr.v4.runtime.Token;

/** The names that one rule may use: ops, traits, and the variables that its pattern binds. */
final class Vocabulary {
  static final String CONSTANT = "Constant";

  /** The name under which a pattern binds its further operands. */
  static final String REST = "...";

  /** A variable. If it names a call, {@code ops} are those that the call may have. */
  record Variable(Arguments.Kind kind, Set<Op> ops) {}

  private final SourceText source;
  private final Map<String, Variable> variables = new HashMap<>();

  Vocabulary(SourceText source) {
    this.source = source;
  }

  void declare(Token at, String name, Arguments.Kind kind, Set<Op> ops) {
    Variable earlier = variables.get(name);
    if (earlier != null && earlier.kind() != kind) {
      throw source.error(at, name + " cannot stand for both a value and an attribute");
    }
    if (!ops.isEmpty() && Ops.named(name).isPresent()) {
      throw source.error(at, "this name would shadow the op " + name);
    }
    if (earlier != null && !earlier.ops().isEmpty() && !ops.isEmpty()) {
      throw source.error(
          at, name + " names two calls; write plain " + name + " for the same one again");
    }
    if (earlier == null || !ops.isEmpty()) {
      variables.put(name, new Variable(kind, ops));
    }
  }

  Optional<Variable> find(String name) {
    return Optional.ofNullable(variables.get(name));
  }

  /** Checks that the pattern binds {@code name} to something of this kind. */
  void expectBound(Token at, String name, Arguments.Kind kind) {
    Variable variable =
        find(name)
            .orElseThrow(
                () ->
                    source.error(
                        at,
                        name
                            + " is not bound by the pattern"
                            + Syntax.suggest(name, variables.keySet())));
    if (variable.kind() != kind) {
      throw source.error(
          at, "expected " + describe(kind) + ", but " + name + " is " + describe(variable.kind()));
    }
  }

  static String describe(Arguments.Kind kind) {
    return kind == Arguments.Kind.VALUE ? "a value" : "an attribute";
  }

  /** Returns the ops that a term names, by themselves or by a trait. */
  Set<Op> ops(Tree.Term term) {
    Set<Op> ops = new LinkedHashSet<>();
    for (String name : term.names()) {
      List<Op> named =
          Ops.all().stream()
              .filter(
                  op ->
                      op.mnemonic().equals(name)
                          || op.signature().traits().stream()
                              .anyMatch(trait -> print(trait).equals(name)))
              .toList();
      if (named.isEmpty()) {
        List<String> known = new ArrayList<>(List.of(CONSTANT));
        Ops.all().forEach(op -> known.add(op.mnemonic()));
        Arrays.stream(Trait.values()).forEach(trait -> known.add(print(trait)));
        throw source.error(
            term.start(), "unknown op or trait " + name + Syntax.suggest(name, known));
      }
      ops.addAll(named);
    }
    return Collections.unmodifiableSet(ops);
  }

  /** Checks that some of {@code ops} take this many operands, or more if the call is open. */
  void expectOperands(Tree.Term term, Set<Op> ops, int count, boolean open) {
    if (ops.stream()
        .noneMatch(
            op -> open ? count <= op.signature().maxOperands() : op.signature().takes(count))) {
      throw source.error(
          term.start(),
          "%s takes %s, but is given %d"
              .formatted(term.name(), ops.iterator().next().signature().describeOperands(), count));
    }
  }

  /** Checks that each of {@code ops} has the attribute, and that a plain value suits it. */
  void expectAttribute(Set<Op> ops, Tree.Keyword keyword) {
    String key = keyword.key().getText();
    for (Op op : ops) {
      List<String> known = op.signature().attributes().stream().map(Attribute::name).toList();
      Attribute<?> attribute =
          op.signature()
              .attribute(key)
              .orElseThrow(
                  () ->
                      source.error(
                          keyword.key(),
                          op.mnemonic() + " has no attribute " + key + Syntax.suggest(key, known)));
      if (keyword.value() instanceof Tree.Datum datum) {
        new Syntax(source).at(datum.start(), () -> attribute.decode(datum.value()));
      }
    }
  }

  /** Checks that a call which nothing else completes states the attributes that have no default. */
  void expectRequired(Tree.Term term, Set<Op> ops) {
    for (Op op : ops) {
      for (Attribute<?> attribute : op.signature().attributes()) {
        if (attribute.isRequired() && !term.attributes().containsKey(attribute.name())) {
          throw source.error(
              term.start(), op.mnemonic() + " needs the attribute " + attribute.name());
        }
      }
    }
  }

  /** Prints a trait as rules do, such as {@code PostOp}. */
  static String print(Trait trait) {
    return Arrays.stream(trait.name().split("_", -1))
        .map(word -> word.charAt(0) + word.substring(1).toLowerCase(Locale.ROOT))
        .collect(Collectors.joining());
  }
}
