package dev.ingot.codegen.source;

import com.palantir.javapoet.CodeBlock;
import dev.ingot.ir.op.AttributeValue;
import dev.ingot.tensor.IngotException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Prints users' text and numbers in Java source, so that text stays text wherever it goes. */
final class JavaText {
  /** A class file holds a string of 65,535 bytes, and a character takes up to three. */
  private static final int MAX_STRING = 20_000;

  private static final int MAX_COMMENT = 400;

  /** An escape in a literal, or the joint at which a literal is continued after a line break. */
  private static final Pattern ESCAPE = Pattern.compile("\\\\u(\\p{XDigit}{4})|\\\\.|\"\\s*\\+ \"");

  private JavaText() {}

  static CodeBlock string(String text) {
    if (text.length() > MAX_STRING) {
      throw new IngotException(
          "a name may have %d characters, but this is longer: %s…"
              .formatted(MAX_STRING, text.substring(0, 60)));
    }
    return CodeBlock.of("$S", text);
  }

  /** Returns the text that {@link #string} has printed as {@code literal}. */
  static String parseString(String literal) {
    return ESCAPE
        .matcher(literal.substring(1, literal.length() - 1))
        .replaceAll(
            escape ->
                Matcher.quoteReplacement(
                    escape.group(1) != null
                        ? Character.toString(Integer.parseInt(escape.group(1), 16))
                        : escape.group().startsWith("\"")
                            ? ""
                            : escape.group().translateEscapes()));
  }

  /** Returns text for a line comment. Javac reads Unicode escapes even there, so none may form. */
  static String comment(String text) {
    String escaped =
        text.codePoints()
            .limit(MAX_COMMENT)
            .mapToObj(
                point ->
                    point == '\\'
                        ? "\\\\"
                        : isPlain(point) ? Character.toString(point) : "<U+%04X>".formatted(point))
            .collect(Collectors.joining());
    return text.codePointCount(0, text.length()) > MAX_COMMENT ? escaped + " ..." : escaped;
  }

  /** Returns text for Javadoc, which is HTML with tags of its own inside a block comment. */
  static String javadoc(String text) {
    return text.codePoints()
        .mapToObj(
            point ->
                isPlain(point) && "<>&@{}*/\\".indexOf(point) < 0
                    ? Character.toString(point)
                    : "&#" + point + ";")
        .collect(Collectors.joining());
  }

  private static boolean isPlain(int point) {
    return (point >= ' ' && point <= '~') || Character.isLetterOrDigit(point);
  }

  static CodeBlock integer(long value) {
    return CodeBlock.of("$L", value == (int) value ? Long.toString(value) : value + "L");
  }

  static CodeBlock real(float value) {
    if (Float.isFinite(value)) {
      return CodeBlock.of("$Lf", new AttributeValue.RealValue(value));
    }
    return CodeBlock.of(
        "$T.$L",
        Float.class,
        Float.isNaN(value) ? "NaN" : value > 0 ? "POSITIVE_INFINITY" : "NEGATIVE_INFINITY");
  }

  static CodeBlock constant(Enum<?> constant) {
    return CodeBlock.of("$T.$L", constant.getDeclaringClass(), constant.name());
  }
}
