package dev.ingot.executor.work;

import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Keeps the text of a user's data from being run as a formula when a spreadsheet opens it. */
public final class Spreadsheets {
  private static final Pattern FORMULA = Pattern.compile("(?sU)[\\t\\r].*|\\s*[-+=@].*");

  /** A sign alone, or a number. An exponent needs digits before it, as -E5 refers to a cell. */
  private static final Pattern NUMBER =
      Pattern.compile("[-+]([.,]?\\d[\\d.,]*+([eE][-+]?\\d++)?)?");

  private static final Pattern BREAK = Pattern.compile("[\\t\\r\\n]");

  private Spreadsheets() {}

  /** Puts an apostrophe before a cell that starts as a formula does, unless it is a number. */
  public static String asText(String cell) {
    return isFormula(cell) ? "'" + cell : cell;
  }

  /**
   * As {@link #asText}, for a cell between tabs, whose own tabs and line ends become spaces. Such a
   * file may be named {@code .csv}, so that a spreadsheet splits it at commas or semicolons
   * instead. A formula that follows one of those therefore gets an apostrophe too.
   */
  public static String betweenTabs(String cell) {
    String line = BREAK.matcher(cell).replaceAll(" ");
    // An open quote would swallow the tab after it.
    String whole = line.startsWith("\"") ? "'" + line : asText(line);
    return piecesAsText(piecesAsText(whole, ","), ";");
  }

  private static String piecesAsText(String text, String delimiter) {
    if (!text.contains(delimiter)) {
      return text;
    }
    return Stream.of(text.split(delimiter, -1))
        .map(piece -> isFormula(piece) || isQuotedFormula(piece) ? "'" + piece : piece)
        .collect(Collectors.joining(delimiter));
  }

  private static boolean isFormula(String cell) {
    return FORMULA.matcher(cell).matches() && !NUMBER.matcher(cell).matches();
  }

  /** A spreadsheet drops the quotes. They may close in a later piece, so no number is exempt. */
  private static boolean isQuotedFormula(String piece) {
    return piece.startsWith("\"") && FORMULA.matcher(piece.replace("\"", "")).matches();
  }
}
