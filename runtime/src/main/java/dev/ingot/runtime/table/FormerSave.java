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
final class FormerSave {
  private FormerSave() {}

  /** Throws unless {@code file} is absent, or a save of {@code selection} supersedes it. */
  static void checkReplaceable(Path file, Selection selection) {
    Optional<String> objection = Files.exists(file) ? objection(file, selection) : Optional.empty();
    if (objection.isPresent()) {
      throw new IngotException(
          "%s: %s; give this save a name or a prefix of its own".formatted(file, objection.get()));
    }
  }

  private static Optional<String> objection(Path file, Selection selection) {
    if (selection.mode() == Selection.Mode.DELTA) {
      return Optional.of("exists already, and a delta replaces no file");
    }
    try (InputStream in = new BufferedInputStream(Files.newInputStream(file))) {
      return objection(new TableReader(Selection.all(), in, file.toString()), selection);
    } catch (IngotException damaged) {
      // No load would take it, so nothing is lost with it.
      return Optional.empty();
    } catch (IOException e) {
      throw IngotException.reading(file, e);
    }
  }

  private static Optional<String> objection(TableReader former, Selection selection)
      throws IOException {
    if (former.isDelta()) {
      return Optional.of("is a delta, whose rows no later one has");
    }
    if (former.replaces()
        && (selection.mode() != Selection.Mode.FULL || selection.hasWhitelist())) {
      return Optional.of("has every row, but this save would have only some");
    }
    List<String> others =
        selection.tables().isEmpty()
            ? List.of()
            : former.names().stream().filter(name -> !selection.covers(name)).toList();
    return others.isEmpty()
        ? Optional.empty()
        : Optional.of("has the tables " + others + ", which this save would leave out");
  }
}
