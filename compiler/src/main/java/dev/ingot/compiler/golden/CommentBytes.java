package dev.ingot.compiler.golden;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.file.TextFile;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import java.util.Queue;

/** Keeps the comments that are not UTF-8 byte for byte when a golden file is written again. */
final class CommentBytes {
  private CommentBytes() {}

  /** Encodes the new text of a file as UTF-8, but for such lines, which it takes from the file. */
  static byte[] encode(String text, Path file) {
    Map<String, Queue<byte[]>> saved = TextFile.hasBadByte(text) ? badLines(file) : Map.of();
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    for (String line : text.lines().toList()) {
      byte[] original = saved.getOrDefault(line, new ArrayDeque<>()).poll();
      out.writeBytes(original == null ? line.getBytes(UTF_8) : original);
      out.write('\n');
    }
    return out.toByteArray();
  }

  private static Map<String, Queue<byte[]>> badLines(Path file) {
    Map<String, Queue<byte[]>> lines = new HashMap<>();
    try {
      // In ISO 8859-1 each byte is one character, so this only splits the bytes into lines.
      for (String raw : Files.readString(file, ISO_8859_1).lines().toList()) {
        byte[] bytes = raw.getBytes(ISO_8859_1);
        if (raw.indexOf(0) < 0) {
          String line = TextFile.read(new ByteArrayInputStream(bytes));
          if (TextFile.hasBadByte(line)) {
            lines.computeIfAbsent(line, any -> new ArrayDeque<>()).add(bytes);
          }
        }
      }
    } catch (IOException e) {
      throw IngotException.reading(file, e);
    }
    return lines;
  }
}
