package dev.ingot.contracts;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** The folders of files that the releases have stored. */
public final class Releases {
  private Releases() {}

  public static List<Path> folders() throws IOException {
    try (Stream<Path> folders = Files.list(Path.of("stored"))) {
      return folders.filter(Files::isDirectory).sorted().toList();
    }
  }
}
