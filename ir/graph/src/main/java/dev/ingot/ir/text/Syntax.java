package dev.ingot.ir.text;

import dev.ingot.ir.op.Op;
import dev.ingot.ir.op.Ops;
import dev.ingot.ir.type.Names;
import dev.ingot.ir.type.TypeException;
import dev.ingot.tensor.file.TextFile;
import dev.ingot.tensor.limit.Limits;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import org.antlr.v4.runtime.BaseErrorListener;
import org.antlr.v4.runtime.CharStream;
import org.antlr.v4.runtime.CharStreams;
import org.antlr.v4.runtime.CommonTokenStream;
import org.antlr.v4.runtime.Lexer;
import org.antlr.v4.runtime.NoViableAltException;
import org.antlr.v4.runtime.Parser;
import org.antlr.v4.runtime.RecognitionException;
import org.antlr.v4.runtime.Recognizer;
import org.antlr.v4.runtime.Token;
import org.antlr.v4.runtime.TokenStream;
import org.jspecify.annotations.Nullable;

/**
 * What the graph and rule languages share: parsers that stop at the first fault, and their error
 * messages.
 */
public final class Syntax {

  /** No one mistypes a longer name, and comparing two takes the square of their length. */
  private static final int LONGEST_TYPED = 100;

  private final SourceText source;

  public Syntax(SourceText source) {
    this.source = source;
  }

  /**
   * Returns a parser that throws at the first syntax error. Its lexer must accept any character.
   */
  public <P extends Parser> P parser(
      Function<CharStream, Lexer> lexer, Function<TokenStream, P> parser) {
    Lexer tokens = lexer.apply(CharStreams.fromString(source.text()));
    checkTokens(tokens);
    tokens.reset();
    P strict = parser.apply(new CommonTokenStream(tokens));
    strict.removeErrorListeners();
    strict.addErrorListener(
        new BaseErrorListener() {
          @Override
          public void syntaxError(
              Recognizer<?, ?> recognizer,
              Object found,
              int line,
              int column,
              String message,
              @Nullable RecognitionException cause) {
            throw source.error((Token) found, describe(strict, (Token) found, cause));
          }
        });
    return strict;
  }

  /** Keeps no token, so that a text past the limits takes no more memory than its characters. */
  private void checkTokens(Lexer lexer) {
    int depth = 0;
    int count = 0;
    for (Token token = lexer.nextToken(); token.getType() != Token.EOF; token = lexer.nextToken()) {
      String text = token.getText();
      int bad = TextFile.indexOfBadByte(text);
      if (bad >= 0) {
        int column = token.getCharPositionInLine() + text.codePointCount(0, bad) + 1;
        throw source.error(token.getLine(), column, TextFile.BAD_BYTE);
      }
      switch (text) {
        case "(", "[", "{" -> depth++;
        case ")", "]", "}" -> depth--;
        default -> {}
      }
      if (depth > Limits.NESTING) {
        throw source.error(token, "brackets nest more than " + Limits.NESTING + " deep");
      }
      if (++count > Limits.TEXT_TOKENS) {
        throw source.error(
            token, "a text may have at most " + Limits.TEXT_TOKENS + " words and signs");
      }
    }
  }

  private static String describe(Parser parser, Token found, @Nullable RecognitionException cause) {
    String text = found.getText();
    if (text.equals("`") || text.equals("\"")) {
      return "this " + text + " is not closed on its line, or holds a \\ that is not doubled";
    }
    String what = found.getType() == Token.EOF ? "the end of the file" : Names.quote(text, '\'');
    if (cause instanceof NoViableAltException stuck && !found.equals(stuck.getStartToken())) {
      return "did not expect " + what + " here";
    }
    Set<String> expected = new LinkedHashSet<>();
    for (int type : parser.getExpectedTokens().toList()) {
      expected.add(
          switch (parser.getVocabulary().getDisplayName(type)) {
            case "ID", "QUOTED" -> "a name";
            case "INTEGER", "REAL", "'inf'", "'nan'" -> "a number";
            case "STRING" -> "a string";
            case "EOF" -> "the end of the file";
            default -> parser.getVocabulary().getDisplayName(type);
          });
    }
    if (expected.contains("a name")) {
      expected.removeIf(keyword -> keyword.matches("'[a-z]+'"));
    }
    return "expected " + String.join(" or ", expected) + ", but found " + what;
  }

  /** Runs {@code action}, and gives a type error that it raises the place of {@code token}. */
  public <T> T at(Token token, Supplier<T> action) {
    try {
      return action.get();
    } catch (TypeException e) {
      throw source.error(token, e.getMessage());
    }
  }

  public Op op(Token mnemonic) {
    String name = mnemonic.getText();
    return Ops.named(name)
        .orElseThrow(
            () ->
                source.error(
                    mnemonic,
                    "unknown op "
                        + name
                        + suggest(name, Ops.all().stream().map(Op::mnemonic).toList())));
  }

  /** Reads a float as both languages write it. */
  public float real(Token start, String text) {
    float value = Float.parseFloat(text.replace("inf", "Infinity").replace("nan", "NaN"));
    if (Float.isInfinite(value) && !text.endsWith("inf")) {
      throw source.error(start, text + " is too large for f32");
    }
    return value;
  }

  public long integer(Token start, String text) {
    try {
      return Long.parseLong(text);
    } catch (NumberFormatException e) {
      throw source.error(start, text + " is not a 64-bit integer");
    }
  }

  /** Returns "; did you mean …?" if a candidate is close to {@code name}, and else nothing. */
  public static String suggest(String name, Collection<String> candidates) {
    return candidates.stream()
        .filter(candidate -> candidate.length() <= LONGEST_TYPED)
        .filter(candidate -> Math.abs(candidate.length() - name.length()) <= 2)
        .filter(candidate -> distance(name, candidate) <= Math.min(2, name.length() / 2))
        .min(
            Comparator.comparing((String candidate) -> distance(name, candidate))
                .thenComparing(c -> c))
        .map(candidate -> "; did you mean " + candidate + "?")
        .orElse("");
  }

  /** Counts the insertions, deletions and changes between two words, ignoring case. */
  private static int distance(String a, String b) {
    int[] row = new int[b.length() + 1];
    for (int i = 0; i <= a.length(); i++) {
      int diagonal = row[0];
      row[0] = i;
      for (int j = 1; j <= b.length(); j++) {
        int change = i > 0 && a.regionMatches(true, i - 1, b, j - 1, 1) ? diagonal : diagonal + 1;
        diagonal = row[j];
        row[j] = i == 0 ? j : Math.min(change, Math.min(row[j], row[j - 1]) + 1);
      }
    }
    return row[b.length()];
  }
}
