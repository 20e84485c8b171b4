package dev.ingot.patterns.rule;

import dev.ingot.ir.Stage;
import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Op;
import dev.ingot.ir.op.Trait;
import dev.ingot.ir.op.Unary;
import dev.ingot.ir.text.SourceText;
import dev.ingot.ir.text.Syntax;
import dev.ingot.patterns.rule.grammar.RulesLexer;
import dev.ingot.patterns.rule.grammar.RulesParser;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.limit.Limits;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

/**
 * Rules in the order in which they are tried. Each has a name of its own, and none is shadowed by
 * an earlier one.
 *
 * <pre>{@code
 * RuleSet rules = RuleSet.EMPTY.with(Path.of("mine.pat"));
 * }</pre>
 */
public final class RuleSet {
  public static final RuleSet EMPTY = new RuleSet(List.of());

  private final List<Rule> rules;

  private RuleSet(List<Rule> rules) {
    this.rules = List.copyOf(rules);
  }

  /** Holds the built-in rules, which are read on first use. */
  private static final class BuiltIn {
    static final RuleSet RULES =
        EMPTY
            .withResource("activations.pat", Stage.SIMPLIFIED)
            .withResource("algebra.pat", Stage.SIMPLIFIED)
            .withResource("norms.pat", Stage.SIMPLIFIED)
            .withResource("attention.pat", Stage.SIMPLIFIED)
            .withResource("integers.pat", Stage.SIMPLIFIED)
            .withResource("weights.pat", Stage.SIMPLIFIED)
            .withResource("layouts.pat", Stage.FUSED)
            .withResource("sampling.pat", Stage.FUSED)
            .withResource("post-ops.pat", Stage.FUSED);
    static final RuleSet CHAINS = EMPTY.withResource("chains.pat", Stage.FUSED);
  }

  public static RuleSet builtIn() {
    return BuiltIn.RULES;
  }

  /** Returns the built-in rules that end the fuse stage, once no kernel can take another op. */
  public static RuleSet chains() {
    return BuiltIn.CHAINS;
  }

  public List<Rule> all() {
    return rules;
  }

  /** Returns the rules that help to make {@code stage}. */
  public List<Rule> of(Stage stage) {
    return rules.stream().filter(rule -> rule.stage() == stage).toList();
  }

  /** Returns these rules followed by those of a {@code .pat} file. */
  public RuleSet with(Path file) {
    SourceText source = SourceText.read(file);
    if (source.text().isBlank()) {
      throw new IngotException(file + ": is empty, so it would add no rule");
    }
    return with(source);
  }

  /**
   * Returns these rules followed by more. One with a {@code |>} fuses, and any other simplifies.
   */
  public RuleSet with(SourceText source) {
    return with(source, Optional.empty());
  }

  private RuleSet with(SourceText source, Optional<Stage> stage) {
    List<Rule> more = new ArrayList<>(rules);
    for (var definition :
        new Syntax(source).parser(RulesLexer::new, RulesParser::new).file().definition()) {
      if (more.size() == Limits.RULES) {
        throw source.error(definition.start, "there may be at most " + Limits.RULES + " rules");
      }
      Rule rule = read(source, definition, stage);
      for (Rule earlier : more) {
        String which = earlier.name() + " (" + earlier.place() + ")";
        if (earlier.name().equals(rule.name())) {
          throw source.error(
              definition.title().start,
              "this rule shadows the earlier rule " + which + ", which has its name");
        }
        if (earlier.guards().isEmpty()
            && earlier.stage() == rule.stage()
            && Subsumption.covers(earlier.pattern(), rule.pattern())) {
          throw source.error(
              definition.title().start,
              "rule "
                  + rule.name()
                  + " is shadowed by "
                  + which
                  + ", which comes first and matches all that it does");
        }
      }
      more.add(rule);
    }
    return new RuleSet(more);
  }

  private RuleSet withResource(String name, Stage stage) {
    try (InputStream in = Objects.requireNonNull(RuleSet.class.getResourceAsStream(name), name)) {
      return with(
          new SourceText(name, new String(in.readAllBytes(), StandardCharsets.UTF_8)),
          Optional.of(stage));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static Rule read(
      SourceText source, RulesParser.DefinitionContext definition, Optional<Stage> stage) {
    if (definition.getSourceInterval().length() > Limits.RULE_TOKENS) {
      throw source.error(
          definition.start, "a rule may have at most " + Limits.RULE_TOKENS + " words and signs");
    }
    Tree.Reader trees = new Tree.Reader(source);
    Vocabulary vocabulary = new Vocabulary(source);
    Pattern pattern =
        new PatternReader(source, vocabulary).root(trees.expression(definition.pattern));
    ReplacementReader reader = new ReplacementReader(source, vocabulary);
    List<Rule.Condition> conditions =
        definition.guards.stream().map(trees::term).map(reader::condition).toList();
    Tree replacement = trees.expression(definition.replacement);
    var builder = reader.value(replacement);

    Optional<Boolean> before = givesTruth(pattern.roots());
    Optional<Boolean> after = givesTruth(reader.lastOps(replacement));
    if (before.isPresent() && after.isPresent() && !before.equals(after)) {
      Function<Boolean, String> kind = truth -> truth ? "bool" : "numbers";
      throw source.error(
          replacement.start(),
          "the pattern gives "
              + kind.apply(before.get())
              + ", but the replacement gives "
              + kind.apply(after.get()));
    }
    return new Rule(
        definition.title().getText(),
        source.name() + ":" + definition.start.getLine(),
        stage.orElse(reader.fuses() ? Stage.FUSED : Stage.SIMPLIFIED),
        pattern,
        conditions,
        builder);
  }

  /** Tells whether all of {@code ops} give bool, or all give numbers, whatever their operands. */
  private static Optional<Boolean> givesTruth(Set<Op> ops) {
    List<Optional<Boolean>> kinds =
        ops.stream()
            .map(
                op ->
                    op instanceof Binary || op.has(Trait.UNARY) || op.has(Trait.KERNEL)
                        ? Optional.of(
                            op == Unary.NOT || (op instanceof Binary && !op.has(Trait.BINARY)))
                        : Optional.<Boolean>empty())
            .distinct()
            .toList();
    return kinds.size() == 1 ? kinds.get(0) : Optional.empty();
  }
}
