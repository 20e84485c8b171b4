package dev.ingot.compiler.golden;

import dev.ingot.ir.text.SourceText;
import java.util.ArrayList;
import java.util.List;

/**
 * A part of a golden file: a line {@code --- title}, and the lines up to the next such one.
 *
 * @param title the words after the dashes, or empty for what comes before the first title
 * @param line the number of the title's line, or 0 if it has none
 */
record Section(String title, int line, List<String> body) {
  private static final String MARK = "---";

  static List<Section> split(SourceText source) {
    List<Section> sections = new ArrayList<>(List.of(new Section("", 0, new ArrayList<>())));
    int number = 0;
    for (String text : source.text().lines().toList()) {
      number++;
      String stripped = plain(text);
      if (stripped.startsWith(MARK)) {
        sections.add(
            new Section(
                stripped.substring(MARK.length()).strip().replaceAll("\\s+", " "),
                number,
                new ArrayList<>()));
      } else {
        sections.get(sections.size() - 1).body.add(text);
      }
    }
    return sections;
  }

  /** Returns a line without the spaces around it, counting no-break spaces as spaces. */
  static String plain(String line) {
    return line.replace('\u00A0', ' ').strip();
  }

  static boolean isComment(String line) {
    return plain(line).startsWith("#");
  }

  /** Returns the lines that are neither blank nor comments, without their indentation. */
  List<String> content() {
    return body.stream()
        .filter(text -> !isComment(text))
        .map(Section::plain)
        .filter(text -> !text.isEmpty())
        .toList();
  }

  /** Returns the body as a text whose line numbers are those of the whole file. */
  SourceText source(String fileName) {
    return new SourceText(fileName, "\n".repeat(line) + String.join("\n", body));
  }

  String text() {
    StringBuilder text = new StringBuilder(line == 0 ? "" : MARK + " " + title + "\n");
    body.forEach(next -> text.append(next).append('\n'));
    return text.toString();
  }
}
