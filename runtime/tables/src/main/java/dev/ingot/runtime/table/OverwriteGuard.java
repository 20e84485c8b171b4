package dev.ingot.runtime.table;

import dev.ingot.tensor.IngotException;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** Keeps a save from replacing a file whose rows it would lose. */
final class OverwriteGuard {
  private static final String ADVICE = "; give this save a name or a prefix of its own";

  private OverwriteGuard() {}

  /** Throws unless {@code file} is absent or empty, or a save of these tables supersedes it. */
  static void checkReplaceable(Path file, Selection selection, List<String> tables) {
    try {
      Optional<String> objection =
          Files.exists(file) && Files.size(file) > 0
              ? objection(file, selection, tables)
              : Optional.empty();
      if (objection.isPresent()) {
        throw new IngotException(file + ": " + objection.get() + ADVICE);
      }
    } catch (IOException e) {
      throw IngotException.reading(file, e);
    }
  }

  private static Optional<String> objection(Path file, Selection selection, List<String> tables)
      throws IOException {
    if (selection.mode() == Selection.Mode.DELTA) {
      return Optional.of("exists already, and a delta replaces no file");
    }
    try (InputStream in = new BufferedInputStream(Files.newInputStream(file))) {
      return objection(new TableReader(Selection.all(), in, file.toString()), selection, tables);
    } catch (Frames.DamagedSaveException damaged) {
      // No load would take it, so nothing is lost with it.
      return Optional.empty();
    } catch (IngotException foreign) {
      // It is another kind of file, or a newer Ingot's save.
      throw new IngotException(foreign.getMessage() + ADVICE, foreign);
    }
  }

  private static Optional<String> objection(
      TableReader former, Selection selection, List<String> tables) throws IOException {
    if (former.isDelta()) {
      return Optional.of("is a delta, whose rows no later one has");
    }
    if (former.replaces()
        && (selection.mode() != Selection.Mode.FULL || selection.hasWhitelist())) {
      return Optional.of("has every row, but this save would have only some");
    }
    List<String> others = former.names().stream().filter(name -> !tables.contains(name)).toList();
    return others.isEmpty()
        ? Optional.empty()
        : Optional.of("has the tables " + others + ", which this save would leave out");
  }
}
