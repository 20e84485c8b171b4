package dev.ingot.samples.search;

import dev.ingot.samples.file.UserFiles;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A paragraph of a file, or as much of a long one as the model reads, from its {@code line} on. */
record Passage(Path file, int line, String text) {
  /** This many words mostly fit into the 128 tokens that MiniLM was trained on. */
  static final int MAX_WORDS = 70;

  private static final Pattern WORD = Pattern.compile("[^\\p{IsWhite_Space}\\p{Cc}]+");
  private static final Pattern TEXT_FILE = Pattern.compile("(?is).*\\.(txt|md|rst|adoc)");

  /** Returns the passages of a file, or of the text files anywhere in a folder. */
  static List<Passage> readAll(Path path) {
    try (Stream<Path> files =
        Files.isDirectory(path) ? Files.walk(path).filter(Passage::isText) : Stream.of(path)) {
      return files.sorted().flatMap(file -> split(file, UserFiles.text(file)).stream()).toList();
    } catch (IOException | UncheckedIOException e) {
      throw UserFiles.unreadable(path, e);
    }
  }

  private static boolean isText(Path file) {
    return TEXT_FILE.matcher(file.toString()).matches() && Files.isRegularFile(file);
  }

  private static List<Passage> split(Path file, String text) {
    List<Passage> passages = new ArrayList<>();
    List<String> words = new ArrayList<>();
    int number = 0;
    int start = 0;
    for (String line : Stream.concat(text.lines(), Stream.of("")).toList()) {
      number++;
      List<String> next = WORD.matcher(line).results().map(MatchResult::group).toList();
      for (String word : next) {
        start = words.isEmpty() ? number : start;
        words.add(word);
        if (words.size() == MAX_WORDS) {
          passages.add(take(file, start, words));
        }
      }
      if (next.isEmpty() && !words.isEmpty()) {
        passages.add(take(file, start, words));
      }
    }
    return passages;
  }

  private static Passage take(Path file, int line, List<String> words) {
    Passage passage = new Passage(file, line, String.join(" ", words));
    words.clear();
    return passage;
  }
}
