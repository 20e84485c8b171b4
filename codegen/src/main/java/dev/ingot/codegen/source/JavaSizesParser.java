package dev.ingot.codegen.source;

import dev.ingot.ir.type.Dim;
import dev.ingot.tensor.IngotException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** Reads back the sizes that {@link JavaSizes} has printed into a jar's source. */
final class JavaSizesParser {
  private static final Pattern TOKEN = Pattern.compile("[+*(),]|[^\\s+*(),]+");

  private JavaSizesParser() {}

  /** Reads a list of sizes, given the symbol of each variable. */
  static List<Dim> parse(String text, Map<String, Dim> symbols) {
    return list(
        new ArrayDeque<>(TOKEN.matcher(text).results().map(MatchResult::group).toList()), symbols);
  }

  private static List<Dim> list(Deque<String> tokens, Map<String, Dim> symbols) {
    List<Dim> sizes = new ArrayList<>();
    do {
      Dim sum = Dim.ZERO;
      do {
        Dim product = Dim.ONE;
        do {
          product = product.times(factor(tokens, symbols));
        } while (skip(tokens, "*"));
        sum = sum.plus(product);
      } while (skip(tokens, "+"));
      sizes.add(sum);
    } while (skip(tokens, ","));
    return sizes;
  }

  private static Dim factor(Deque<String> tokens, Map<String, Dim> symbols) {
    String word = tokens.isEmpty() ? "" : tokens.pop();
    if (word.matches("-?\\d+L?")) {
      return Dim.of(Long.parseLong(word.replace("L", "")));
    }
    if (skip(tokens, "(")) {
      List<Dim> pair = list(tokens, symbols);
      if (pair.size() == 2 && skip(tokens, ")")) {
        Dim left = pair.get(0);
        Dim right = pair.get(1);
        if (word.endsWith(".plus") || word.endsWith(".times")) {
          return word.endsWith(".plus") ? left.plus(right) : left.times(right);
        }
        return word.endsWith(".floorDiv")
            ? left.floorDiv(right)
            : word.endsWith(".min") ? left.min(right) : left.max(right);
      }
    }
    Dim symbol = symbols.get(word);
    if (symbol == null) {
      throw new IngotException("the jar's source is damaged: expected a size, but found " + word);
    }
    return symbol;
  }

  private static boolean skip(Deque<String> tokens, String mark) {
    return mark.equals(tokens.peek()) && tokens.remove(mark);
  }
}
