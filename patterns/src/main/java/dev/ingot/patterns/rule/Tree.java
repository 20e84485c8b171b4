package dev.ingot.patterns.rule;

import dev.ingot.ir.op.AttributeValue;
import dev.ingot.ir.text.SourceText;
import dev.ingot.ir.text.Syntax;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.Names;
import dev.ingot.patterns.rule.grammar.RulesParser;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.antlr.v4.runtime.Token;
import org.antlr.v4.runtime.tree.TerminalNode;

/** An expression in a rule, with operators turned into calls and brackets gone. */
sealed interface Tree {
  Token start();

  /** {@code x}, or {@code a|b}, with arguments if it has brackets. */
  record Term(
      Token start,
      List<String> names,
      boolean called,
      List<Tree> operands,
      Map<String, Keyword> attributes)
      implements Tree {
    String name() {
      return String.join("|", names);
    }
  }

  /** {@code key=value} among a term's arguments. */
  record Keyword(Token key, Tree value) {}

  /** {@code name:tree}. */
  record Labelled(Token start, Tree tree) implements Tree {}

  /** {@code source |> step}. */
  record Piped(Token start, Tree source, Term step) implements Tree {}

  /** A number, a string, a flag, or a list of those. */
  record Datum(Token start, AttributeValue value) implements Tree {
    Optional<Float> number() {
      return value instanceof AttributeValue.RealValue real
          ? Optional.of(real.value())
          : value instanceof AttributeValue.SizeValue size
              ? Optional.of((float) size.value().value())
              : Optional.empty();
    }
  }

  /** {@code _}. */
  record Running(Token start) implements Tree {}

  /** {@code ...}. */
  record Rest(Token start) implements Tree {}

  /** Turns ANTLR's parse trees into these. */
  final class Reader {
    private static final Map<String, String> OPERATORS =
        Map.of("+", "add", "-", "sub", "*", "mul", "/", "div");

    private final SourceText source;

    Reader(SourceText source) {
      this.source = source;
    }

    Tree expression(RulesParser.ExpressionContext expression) {
      RulesParser.SumContext sum = expression.sum();
      Tree tree =
          infix(
              sum.product(),
              sum.operators,
              product -> infix(product.factor(), product.operators, this::factor));
      for (RulesParser.TermContext step : expression.steps) {
        tree = new Piped(step.start, tree, term(step));
      }
      return tree;
    }

    private <T> Tree infix(List<T> operands, List<Token> operators, Function<T, Tree> read) {
      Tree tree = read.apply(operands.get(0));
      for (int i = 0; i < operators.size(); i++) {
        Token operator = operators.get(i);
        tree =
            call(
                operator,
                OPERATORS.getOrDefault(operator.getText(), ""),
                tree,
                read.apply(operands.get(i + 1)));
      }
      return tree;
    }

    private Tree factor(RulesParser.FactorContext factor) {
      if (factor.atom().NUMBER() != null && factor.label == null) {
        String text = factor.getText();
        Syntax syntax = new Syntax(source);
        return new Datum(
            factor.start,
            text.matches("-?\\d+")
                ? new AttributeValue.SizeValue(Dim.of(syntax.integer(factor.start, text)))
                : new AttributeValue.RealValue(syntax.real(factor.start, text)));
      }
      Tree atom = atom(factor.atom());
      Tree labelled = factor.label == null ? atom : new Labelled(factor.label, atom);
      return factor.minus == null ? labelled : call(factor.minus, "neg", labelled);
    }

    private Tree atom(RulesParser.AtomContext atom) {
      if (atom.term() != null) {
        return term(atom.term());
      }
      if (atom.group != null) {
        return expression(atom.expression(0));
      }
      if (atom.running != null || atom.rest != null) {
        return atom.running != null ? new Running(atom.start) : new Rest(atom.start);
      }
      if (atom.NUMBER() != null) {
        throw source.error(atom.start, "a number cannot have a name");
      }
      if (atom.list != null) {
        return new Datum(
            atom.start,
            new AttributeValue.ListValue(atom.expression().stream().map(this::item).toList()));
      }
      return new Datum(
          atom.start,
          atom.flag != null
              ? new AttributeValue.FlagValue(Boolean.parseBoolean(atom.getText()))
              : new AttributeValue.TextValue(Names.unquote(atom.getText())));
    }

    private AttributeValue item(RulesParser.ExpressionContext item) {
      if (expression(item) instanceof Datum datum) {
        return datum.value();
      }
      throw source.error(item.start, "a list holds plain numbers");
    }

    Term term(RulesParser.TermContext term) {
      List<Tree> operands = new ArrayList<>();
      Map<String, Keyword> attributes = new LinkedHashMap<>();
      if (term.arguments() != null) {
        for (RulesParser.ArgumentContext argument : term.arguments().argument()) {
          Tree value = expression(argument.expression());
          if (argument.key == null) {
            operands.add(value);
          } else if (attributes.put(argument.key.getText(), new Keyword(argument.key, value))
              != null) {
            throw source.error(argument.key, argument.key.getText() + " is given twice");
          }
        }
      }
      List<String> names = term.ID().stream().map(TerminalNode::getText).toList();
      return new Term(term.start, names, term.arguments() != null, operands, attributes);
    }

    private static Term call(Token operator, String op, Tree... operands) {
      return new Term(operator, List.of(op), true, List.of(operands), Map.of());
    }
  }
}
