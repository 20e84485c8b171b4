package dev.ingot.runtime.table;

import java.util.List;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.LongConsumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Runs a shrink so that repeating one that broke off completes it, and decays nothing twice. A
 * shrink has an id, which stands in the marks of its tables and in each row that it has reached.
 */
final class ResumableShrink {
  private ResumableShrink() {}

  /**
   * Calls {@code work} with the id of the shrink that was abandoned in {@code tables}, or a new
   * one.
   *
   * @param what the change as messages call it, with all that a repetition must have in common
   */
  static void run(TableStorage storage, List<String> tables, String what, LongConsumer work) {
    Pattern same = Pattern.compile(Pattern.quote(what) + " \\(id (\\d+)\\)");
    long id = ThreadLocalRandom.current().nextLong(1, Long.MAX_VALUE);
    boolean resumes = false;
    for (String table : tables) {
      Optional<String> abandoned = storage.abandonedChange(table);
      if (abandoned.isPresent()) {
        Matcher mark = same.matcher(abandoned.get());
        if (!mark.matches() || (resumes && Long.parseLong(mark.group(1)) != id)) {
          throw BulkChange.halfChanged(table, abandoned.get());
        }
        id = Long.parseLong(mark.group(1));
        resumes = true;
      }
    }
    try (BulkChange change = new BulkChange(storage, what + " (id " + id + ")")) {
      tables.forEach(change::replaces);
      work.accept(id);
      change.finish();
    }
  }
}
