package dev.ingot.desugar;

import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;

/** Hashes the runtime's main sources, so that only the build that stored a plan will use it. */
public final class SourceDigest {
  private static final int BYTES = 8;

  private SourceDigest() {}

  /** Takes the file to write, and then the folders to search. */
  public static void main(String[] args) throws IOException, NoSuchAlgorithmException {
    List<String> sources = new ArrayList<>();
    for (String name : List.of(args).subList(1, args.length)) {
      Path folder = Path.of(name);
      try (Stream<Path> files = Files.walk(folder)) {
        for (Path file : files.filter(path -> isMainSource(folder.relativize(path))).toList()) {
          sources.add(Files.readString(file).replace("\r\n", "\n"));
        }
      }
    }
    MessageDigest digest = MessageDigest.getInstance("SHA-256");
    sources.stream().sorted().forEach(text -> digest.update(text.getBytes(StandardCharsets.UTF_8)));
    Files.writeString(Path.of(args[0]), HexFormat.of().formatHex(digest.digest(), 0, BYTES));
  }

  private static boolean isMainSource(Path file) {
    String path = file.toString().replace(File.separatorChar, '/');
    return path.contains("src/main/java/") && path.endsWith(".java");
  }
}
