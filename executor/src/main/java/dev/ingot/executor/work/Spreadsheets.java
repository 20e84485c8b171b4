package dev.ingot.executor.work;

import java.util.regex.Pattern;

/** Keeps the text of a user's data from being run as a formula when a spreadsheet opens it. */
public final class Spreadsheets {
  private static final Pattern FORMULA = Pattern.compile("(?sU)[\\t\\r].*|\\s*[-+=@].*");
  private static final Pattern NUMBER = Pattern.compile("[-+][\\d.,]*+([eE][-+]?\\d++)?");
  private static final Pattern BREAK = Pattern.compile("[\\t\\r\\n]");

  private Spreadsheets() {}

  /** Puts an apostrophe before a cell that starts as a formula does, unless it is a number. */
  public static String asText(String cell) {
    return FORMULA.matcher(cell).matches() && !NUMBER.matcher(cell).matches() ? "'" + cell : cell;
  }

  /**
   * As {@link #asText}, for a cell between tabs. Its tabs and line ends become spaces. A
   * spreadsheet would drop a leading quote and run what follows, so that gets the apostrophe too.
   */
  public static String betweenTabs(String cell) {
    return cell.startsWith("\"") ? "'" + oneLine(cell) : asText(oneLine(cell));
  }

  private static String oneLine(String text) {
    return BREAK.matcher(text).replaceAll(" ");
  }
}
