package dev.ingot.tokenizer;

import dev.ingot.tokenizer.RegexTree.AnyOf;
import dev.ingot.tokenizer.RegexTree.Committed;
import dev.ingot.tokenizer.RegexTree.InOrder;
import dev.ingot.tokenizer.RegexTree.OneOf;
import dev.ingot.tokenizer.RegexTree.Repeated;
import dev.ingot.tokenizer.RegexTree.ZeroWidth;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;
import java.util.function.DoubleBinaryOperator;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import java.util.stream.IntStream;

/**
 * Finds the regular expressions whose backtracking at one place in a text grows faster than the
 * text. It counts the ways in which a match can be tried. Ways multiply only where one character
 * can start several of them, and something later may fail.
 */
final class Backtracking {
  /** Oniguruma gives up after so many retries. */
  private static final double MAX_RETRIES = 1e7;

  /** The length of the text for which ways are counted. Its square is far beyond the limit. */
  private static final double LENGTH = 1e5;

  /** Bounds the analysis itself, which visits the body of each repetition twice. */
  private static final int MAX_VISITS = 1_000_000;

  /** Sets are compared on the code points below this, and on those that the expression spells. */
  private static final int SAMPLED = 0x10000;

  private static final Pattern IGNORES_CASE = Pattern.compile("\\(\\?[a-z]*i");

  /**
   * What is left to match.
   *
   * @param first the characters with which it can go on
   * @param ways how many ways it may try before it fails or a match is certain
   * @param arrivals how many of those can reach the end of the enclosing repetition's body
   * @param mayFail whether it can fail at all
   */
  private record Rest(BitSet first, double ways, double arrivals, boolean mayFail) {}

  private static final Rest END = new Rest(new BitSet(), 1, 1, false);

  private final Function<String, BitSet> characters;
  private double mostWays;
  private int visits;

  private Backtracking(Function<String, BitSet> characters) {
    this.characters = characters;
  }

  /** Tells whether a text of ordinary length could make Oniguruma give up. */
  static boolean mayExplode(String regex) {
    RegexTree tree = RegexTree.parse(regex);
    // Most expressions are harmless even if all their sets overlap, which is quick to tell.
    BitSet same = BitSet.valueOf(new long[] {1});
    Map<String, BitSet> sets = new HashMap<>();
    return new Backtracking(source -> same).exceedsLimit(tree)
        && new Backtracking(source -> sets.computeIfAbsent(source, any -> members(source, regex)))
            .exceedsLimit(tree);
  }

  private boolean exceedsLimit(RegexTree tree) {
    before(tree, END);
    return mostWays > MAX_RETRIES;
  }

  /** Returns what is left to match in front of {@code tree}, given what is left after it. */
  private Rest before(RegexTree tree, Rest after) {
    if (++visits > MAX_VISITS) {
      mostWays = Double.POSITIVE_INFINITY;
      return after;
    }
    Rest rest = after;
    if (tree instanceof OneOf one) {
      rest =
          new Rest(
              characters.apply(one.source()), after.mayFail ? after.ways : 1, after.arrivals, true);
    } else if (tree instanceof InOrder sequence) {
      for (int i = sequence.parts().size() - 1; i >= 0; i--) {
        rest = before(sequence.parts().get(i), rest);
      }
    } else if (tree instanceof AnyOf choice) {
      rest =
          choice.options().stream()
              .map(option -> before(option, after))
              .reduce(Backtracking::either)
              .orElseThrow();
    } else if (tree instanceof Repeated repeated) {
      rest = beforeRepeated(repeated, after);
    } else if (tree instanceof ZeroWidth look) {
      Rest body = before(look.body(), END);
      rest =
          new Rest(
              union(body.first, after.first), body.ways + after.ways - 1, after.arrivals, true);
    } else if (tree instanceof Committed atomic) {
      Rest body = before(atomic.body(), END);
      BitSet first = body.mayFail ? body.first : union(body.first, after.first);
      rest =
          new Rest(
              first, body.ways + after.ways - 1, after.arrivals, body.mayFail || after.mayFail);
    }
    mostWays = Math.max(mostWays, rest.ways);
    return rest;
  }

  private Rest beforeRepeated(Repeated repeated, Rest after) {
    boolean optional = repeated.min() == 0;
    if (repeated.max() <= 1) {
      Rest once = before(repeated.body(), after);
      return optional ? either(once, after) : once;
    }
    Rest alone = before(repeated.body(), END);
    BitSet next = union(alone.first, after.first);
    boolean mayFail = after.mayFail || (!optional && alone.mayFail);
    double ways = alone.ways;
    double arrivals = after.arrivals;
    // A round is tried in a second way only if a later round, or the rest, can fail.
    double retried = Math.min(after.mayFail ? repeated.max() : repeated.min() - 1, LENGTH);
    if (retried > 0) {
      Rest round = before(repeated.body(), new Rest(next, 1, 1, true));
      double throughAll = Math.pow(round.arrivals, retried);
      double exits = after.mayFail ? Math.min(repeated.max() - repeated.min() + 1, LENGTH) : 1;
      double taken = alone.first.intersects(after.first) ? exits : 1;
      ways = throughAll * (Math.max(exits, round.ways) + taken * after.ways - 1);
      arrivals *= throughAll * taken;
    }
    return new Rest(optional || !alone.mayFail ? next : alone.first, ways, arrivals, mayFail);
  }

  private static Rest either(Rest a, Rest b) {
    DoubleBinaryOperator joined = a.first.intersects(b.first) ? Double::sum : Math::max;
    return new Rest(
        union(a.first, b.first),
        joined.applyAsDouble(a.ways, b.ways),
        joined.applyAsDouble(a.arrivals, b.arrivals),
        a.mayFail && b.mayFail);
  }

  private static BitSet union(BitSet a, BitSet b) {
    BitSet both = (BitSet) a.clone();
    both.or(b);
    return both;
  }

  /** Returns the code points of a set. One that Java cannot read, or finds empty, may hold any. */
  private static BitSet members(String source, String regex) {
    BitSet members = new BitSet();
    try {
      int flags = IGNORES_CASE.matcher(regex).find() ? Pattern.CASE_INSENSITIVE : 0;
      Matcher set = Pattern.compile("(?Us)" + source, flags).matcher("");
      IntStream.concat(IntStream.range(0, SAMPLED), regex.codePoints())
          .filter(point -> set.reset(Character.toString(point)).matches())
          .forEach(members::set);
    } catch (PatternSyntaxException onlyOnigurumas) {
      members.clear();
    }
    if (members.isEmpty()) {
      members.set(0, SAMPLED);
    }
    return members;
  }
}
