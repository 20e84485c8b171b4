package dev.ingot.contracts.surface;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.stream.Stream;

/** A file of the lines that later releases must keep. Nothing here removes one. */
record Ledger(Path file) {
  static final String FLAG = "ingot.surface.add";
  static final boolean ADDS = Boolean.getBoolean(FLAG);

  static Ledger named(String name) {
    return new Ledger(Path.of("surface", name + ".txt"));
  }

  SortedSet<String> lines() throws IOException {
    return new TreeSet<>(Files.exists(file) ? Files.readAllLines(file) : List.of());
  }

  /** Fails if a line of the file no longer holds. If {@code adds}, it gains those that it lacks. */
  void checkKept(List<String> surface, boolean adds) throws IOException {
    SortedSet<String> recorded = lines();
    if (adds && recorded.addAll(surface)) {
      Files.write(file, recorded);
    }
    assertThat(recorded).as(file.toString()).isNotEmpty();
    requireNone(
        recorded,
        Set.copyOf(surface),
        "An incompatible change: these lines of " + file + " no longer hold.");
  }

  /** Also fails on a line that the file lacks, so that nothing becomes public by accident. */
  void check(Stream<String> surface, boolean adds) throws IOException {
    List<String> present = surface.toList();
    checkKept(present, adds);
    requireNone(
        new TreeSet<>(present),
        lines(),
        "These are new. If users are to rely on them for ever, add them to "
            + file
            + " with -D"
            + FLAG
            + "=true.");
  }

  private static void requireNone(Set<String> among, Set<String> except, String message) {
    List<String> lines = among.stream().filter(line -> !except.contains(line)).toList();
    if (!lines.isEmpty()) {
      throw new AssertionError(message + "\n  " + String.join("\n  ", lines));
    }
  }
}
