package dev.ingot.patterns.rule;

import dev.ingot.ir.Stage;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.graph.Walk;
import dev.ingot.ir.op.Op;
import dev.ingot.ir.type.TypeException;
import dev.ingot.patterns.rewrite.FoldingBudget;
import dev.ingot.patterns.rewrite.Match;
import dev.ingot.patterns.rewrite.Patch;
import dev.ingot.patterns.rewrite.Rewrite;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/** One {@code rule NAME: PATTERN [if GUARDS] => REPLACEMENT}. */
public final class Rule implements Rewrite {
  /** A guard with its arguments. */
  record Condition(Guard guard, Function<Scope, Arguments> arguments) {}

  private final String name;
  private final String place;
  private final Stage stage;
  private final Pattern pattern;
  private final List<Condition> conditions;
  private final Function<Scope, Node> replacement;

  Rule(
      String name,
      String place,
      Stage stage,
      Pattern pattern,
      List<Condition> conditions,
      Function<Scope, Node> replacement) {
    this.name = name;
    this.place = place;
    this.stage = stage;
    this.pattern = pattern;
    this.conditions = List.copyOf(conditions);
    this.replacement = replacement;
  }

  @Override
  public String name() {
    return name;
  }

  @Override
  public String place() {
    return place;
  }

  /** Returns the stage that this rule helps to make. */
  public Stage stage() {
    return stage;
  }

  /** Returns the names of the guards, in order. */
  public List<String> guards() {
    return conditions.stream().map(condition -> condition.guard().toString()).toList();
  }

  Pattern pattern() {
    return pattern;
  }

  @Override
  public boolean startsAt(Op op) {
    return pattern.roots().contains(op);
  }

  @Override
  public Stream<Match> propose(Graph graph, Node root, FoldingBudget budget) {
    List<Capture> captures = Matcher.match(this, root);
    boolean fits = captures.stream().anyMatch(capture -> capture.flaw().isEmpty());
    return captures.stream()
        .filter(capture -> !fits || capture.flaw().isEmpty())
        .map(capture -> complete(new Scope(graph, budget, capture), root));
  }

  private Match complete(Scope scope, Node root) {
    List<Node> inner =
        scope.capture().matched().stream().filter(node -> node != root).distinct().toList();
    Optional<Node> partner = inner.stream().findFirst();
    try {
      Optional<String> flaw = scope.capture().flaw();
      if (flaw.isPresent()) {
        return new Match.Rejected(partner, flaw.get());
      }
      for (Condition condition : conditions) {
        Optional<String> objection =
            condition.guard().objection(condition.arguments().apply(scope));
        if (objection.isPresent()) {
          return new Match.Rejected(
              partner, objection.get(), Optional.of(condition.guard().toString()));
        }
      }
      scope.redone().clear();
      return new Match.Found(patch(scope, root, inner, replacement.apply(scope)));
    } catch (TypeException e) {
      return new Match.Rejected(partner, "the replacement is ill-typed: " + e.getMessage());
    }
  }

  /** A matched node stays if the result still reads it and has not done its work over again. */
  private static Patch patch(Scope scope, Node root, List<Node> inner, Node result) {
    List<Node> read =
        Walk.ancestry(
            List.of(result), node -> scope.graph().contains(node) && !inner.contains(node));
    List<Node> kept =
        inner.stream()
            .filter(node -> read.contains(node) && !scope.redone().contains(node))
            .toList();
    List<Node> swallowed =
        inner.stream()
            .filter(node -> !kept.contains(node))
            .sorted(Comparator.comparing(node -> !node.isWork()))
            .toList();
    return new Patch(Map.of(root, result), swallowed, kept);
  }
}
