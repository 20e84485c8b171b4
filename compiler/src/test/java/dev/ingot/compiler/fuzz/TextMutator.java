package dev.ingot.compiler.fuzz;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * Changes the words of a graph, a rule or a {@code .npy} header for others that fit their place.
 */
final class TextMutator {
  private static final Pattern TOKEN =
      Pattern.compile(
          "\\d+(?:\\.\\d*)?(?:[eE][+-]?\\d+)?|[A-Za-z_][\\w.]*|\"[^\"\n]*\"|'[^'\n]*'|=>|->|\\|>|\\s+|.");
  private static final Pattern WORD = Pattern.compile("[\\w'\"]");
  private static final List<String> KEYWORDS = List.of("graph", "param", "rule", "if");
  private static final List<String> SIZES =
      List.of(
          "n", "(%s + n)", "(%s * n * n)", "(n / %s)", "(%s / n)", "max(n - 3, %s)", "min(%s, n)");

  /** The words of the corpus, by the signs that stand on both sides of them. */
  private final Map<String, List<String>> words = new HashMap<>();

  /** Each call with its arguments, and each list. */
  private final List<List<String>> phrases = new ArrayList<>();

  TextMutator(List<String> corpus) {
    for (String text : corpus) {
      List<String> tokens = split(text);
      for (int at = 0; at < tokens.size(); at++) {
        if (isWord(tokens.get(at))) {
          words.computeIfAbsent(context(tokens, at), any -> new ArrayList<>()).add(tokens.get(at));
        }
        if (end(tokens, at) > at + 1) {
          phrases.add(List.copyOf(tokens.subList(at, end(tokens, at))));
        }
      }
    }
    words.replaceAll((context, found) -> found.stream().distinct().toList());
  }

  String mutate(String text, Dice dice) {
    List<String> tokens = split(text);
    do {
      mutate(tokens, dice);
    } while (!tokens.isEmpty() && dice.oneIn(4));
    return String.join("", tokens);
  }

  private void mutate(List<String> tokens, Dice dice) {
    int number = find(tokens, token -> Character.isDigit(token.charAt(0)), dice);
    boolean hasNumber = Character.isDigit(tokens.get(number).charAt(0));
    int word = find(tokens, TextMutator::isWord, dice);
    String context = context(tokens, word);
    List<String> phrase = tokens.subList(word, end(tokens, word));
    switch (hasNumber ? dice.below(15) : 7 + dice.below(8)) {
      case 0, 1 -> tokens.set(number, another(tokens.get(number), dice));
      case 2 ->
          Collections.replaceAll(
              tokens, tokens.get(number), dice.pick(SIZES).formatted(tokens.get(number)));
      case 3, 4, 5, 6 ->
          Collections.replaceAll(tokens, tokens.get(number), another(tokens.get(number), dice));
      case 7, 8, 9 -> tokens.set(word, dice.pick(words.getOrDefault(context, tokens)));
      case 10, 11 -> {
        int other = find(tokens, TextMutator::isWord, dice);
        replace(phrase, List.copyOf(tokens.subList(other, end(tokens, other))));
      }
      case 12 -> replace(phrase, phrases.isEmpty() ? List.of() : dice.pick(phrases));
      case 13 -> {
        // A call is nested in itself, or has an operand more.
        List<String> copy = List.copyOf(phrase);
        if (copy.size() > 3) {
          replace(phrase.subList(2, 3), copy);
        } else {
          tokens.addAll(word, List.of(copy.get(0), ","));
        }
      }

      default -> tokens.subList(word, Math.min(word + 1 + dice.below(4), tokens.size())).clear();
    }
  }

  private static boolean isWord(String token) {
    return WORD.matcher(token).lookingAt() && !KEYWORDS.contains(token);
  }

  private static void replace(List<String> part, List<String> tokens) {
    part.clear();
    part.addAll(tokens);
  }

  private static String another(String number, Dice dice) {
    return number.matches("\\d{1,18}")
        ? Long.toString(dice.integer(Long.parseLong(number)))
        : Float.toString(dice.real()).replace("Infinity", "inf").replace("NaN", "nan");
  }

  /** Picks the place of a token that fits, or of any if none does. */
  private static int find(List<String> tokens, Predicate<String> fits, Dice dice) {
    int[] places =
        IntStream.range(0, tokens.size()).filter(at -> fits.test(tokens.get(at))).toArray();
    return places.length == 0 ? dice.below(tokens.size()) : places[dice.below(places.length)];
  }

  /** Returns where the word at {@code start} ends, with the brackets that follow it. */
  private static int end(List<String> tokens, int start) {
    int depth = 0;
    for (int at = start + 1; at < tokens.size(); at++) {
      depth += List.of("(", "[").contains(tokens.get(at)) ? 1 : 0;
      if (depth == 0) {
        return at;
      }
      depth -= List.of(")", "]").contains(tokens.get(at)) ? 1 : 0;
    }
    return tokens.size();
  }

  private static String context(List<String> tokens, int at) {
    String token = tokens.get(at);
    String kind = Character.isLetter(token.charAt(0)) ? "a" : token.substring(0, 1);
    return (at == 0 ? "" : tokens.get(at - 1))
        + kind
        + (at + 1 == tokens.size() ? "" : tokens.get(at + 1));
  }

  private static List<String> split(String text) {
    return new ArrayList<>(TOKEN.matcher(text).results().map(MatchResult::group).toList());
  }
}
