package dev.ingot.tokenizer;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The structure of a regular expression in Oniguruma's syntax, as far as backtracking needs it. */
sealed interface RegexTree {
  /** One character out of a set, which {@code source} states. */
  record OneOf(String source) implements RegexTree {}

  /** An anchor or a lookaround, which takes no text and may fail. */
  record ZeroWidth(RegexTree body) implements RegexTree {}

  record InOrder(List<RegexTree> parts) implements RegexTree {}

  record AnyOf(List<RegexTree> options) implements RegexTree {}

  /** From {@code min} to {@code max} times the body. The latter may be infinite. */
  record Repeated(RegexTree body, double min, double max) implements RegexTree {}

  /** A part that gives nothing back once it has matched. */
  record Committed(RegexTree body) implements RegexTree {}

  /** Parses leniently, since the native library reports what is malformed. */
  static RegexTree parse(String regex) {
    return new Descent(regex).alternation(0);
  }

  /** A parser by recursive descent. */
  final class Descent {
    private static final int MAX_DEPTH = 100;
    private static final Pattern BAR = Pattern.compile("\\|");
    private static final Pattern CLOSE = Pattern.compile("\\)");
    private static final Pattern NO_GROUP = Pattern.compile("\\(\\?(#[^)]*|[a-zA-Z-]+)\\)");
    private static final Pattern OPEN =
        Pattern.compile("\\((?:\\?(?:(<?[=!])|(>)|<\\w+>|'\\w+'|[a-zA-Z-]*:))?");
    private static final Pattern ANCHOR = Pattern.compile("[$^]|\\\\[AbBGzZ]");
    private static final Pattern QUANTIFIER =
        Pattern.compile("([*+?])([+?]?)|\\{(?=,?\\d)(\\d*)(,?)(\\d*)}\\??");
    private static final Pattern CHARACTER =
        Pattern.compile("(?s)\\\\(?:[pPxo]\\{[^}]*}|x\\p{XDigit}{1,2}|u\\p{XDigit}{4}|.)|.");
    private static final Pattern OPEN_CLASS = Pattern.compile("\\[\\^?]?");

    private final String regex;
    private int at;

    /** What {@link #take} has last taken. */
    private final Matcher token;

    private Descent(String regex) {
      this.regex = regex;
      this.token = BAR.matcher(regex);
    }

    private RegexTree alternation(int depth) {
      if (depth > MAX_DEPTH) {
        throw new IllegalArgumentException("its regular expression is nested too deeply");
      }
      List<RegexTree> options = new ArrayList<>();
      do {
        List<RegexTree> parts = new ArrayList<>();
        while (at < regex.length() && "|)".indexOf(regex.charAt(at)) < 0) {
          if (!take(NO_GROUP)) {
            parts.add(quantified(primary(depth)));
          }
        }
        options.add(new InOrder(parts));
      } while (take(BAR));
      return new AnyOf(options);
    }

    private RegexTree primary(int depth) {
      if (take(OPEN)) {
        boolean looks = token.group(1) != null;
        boolean commits = token.group(2) != null;
        RegexTree body = alternation(depth + 1);
        take(CLOSE);
        return looks ? new ZeroWidth(body) : commits ? new Committed(body) : body;
      }
      if (take(ANCHOR)) {
        return new ZeroWidth(new InOrder(List.of()));
      }
      int start = at;
      int open = 0;
      do {
        if (take(OPEN_CLASS)) {
          open++;
        } else if (take(CHARACTER) && token.group().equals("]")) {
          open--;
        }
      } while (open > 0 && at < regex.length());
      return new OneOf(regex.substring(start, at));
    }

    /** Unlike Java's, Oniguruma's {@code x{1,3}+} is {@code (x{1,3})+}. */
    private RegexTree quantified(RegexTree body) {
      RegexTree tree = body;
      while (take(QUANTIFIER)) {
        String sign = token.group(1);
        if (sign != null) {
          double max = sign.equals("?") ? 1 : Double.POSITIVE_INFINITY;
          tree = new Repeated(tree, sign.equals("+") ? 1 : 0, max);
          tree = token.group(2).equals("+") ? new Committed(tree) : tree;
        } else {
          double min = count(token.group(3), 0);
          double most = count(token.group(5), Double.POSITIVE_INFINITY);
          tree = new Repeated(tree, min, token.group(4).isEmpty() ? min : most);
        }
      }
      return tree;
    }

    private static double count(String digits, double absent) {
      return digits.isEmpty() ? absent : Double.parseDouble(digits);
    }

    private boolean take(Pattern pattern) {
      boolean found = token.usePattern(pattern).region(at, regex.length()).lookingAt();
      at = found ? token.end() : at;
      return found;
    }
  }
}
