package dev.ingot.codegen.source;

import com.palantir.javapoet.CodeBlock;
import dev.ingot.ir.type.Dim;
import dev.ingot.tensor.IngotException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/**
 * Prints a size as a Java expression, given the variable of each symbol.
 *
 * @param symbolic whether it calls the recorder's arithmetic on symbolic sizes, and not Java's on
 *     {@code long}s
 */
record JavaSizes(Function<String, CodeBlock> variables, boolean symbolic)
    implements Dim.Algebra<CodeBlock> {
  private static final Pattern TOKEN = Pattern.compile("[+*(),]|[^\\s+*(),]+");

  /** Reads back a list of sizes, given the symbol of each variable. */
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

  @Override
  public CodeBlock constant(long value) {
    return JavaText.integer(value);
  }

  @Override
  public CodeBlock symbol(String name) {
    return variables.apply(name);
  }

  /** A size is a sum of products, so no sum is ever a factor, and none needs brackets. */
  @Override
  public CodeBlock plus(CodeBlock left, CodeBlock right) {
    return symbolic ? call("plus", left, right) : CodeBlock.of("$L + $L", left, right);
  }

  @Override
  public CodeBlock times(CodeBlock left, CodeBlock right) {
    return symbolic ? call("times", left, right) : CodeBlock.of("$L * $L", left, right);
  }

  @Override
  public CodeBlock floorDiv(CodeBlock dividend, CodeBlock divisor) {
    return call("floorDiv", dividend, divisor);
  }

  @Override
  public CodeBlock min(CodeBlock left, CodeBlock right) {
    return call("min", left, right);
  }

  @Override
  public CodeBlock max(CodeBlock left, CodeBlock right) {
    return call("max", left, right);
  }

  private CodeBlock call(String function, CodeBlock left, CodeBlock right) {
    CodeBlock owner = symbolic ? CodeBlock.of("k") : CodeBlock.of("$T", Math.class);
    return CodeBlock.of("$L.$L($L, $L)", owner, function, left, right);
  }
}
