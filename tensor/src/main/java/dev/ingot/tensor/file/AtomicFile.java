package dev.ingot.tensor.file;

import dev.ingot.tensor.IngotException;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.Objects;

/** Writes a file so that it appears whole or not at all, and an earlier one survives a failure. */
public final class AtomicFile {
  /** What goes into a file. */
  @FunctionalInterface
  public interface Contents {
    void writeTo(OutputStream out) throws IOException;
  }

  /** What goes into a file that is not written strictly in order. */
  @FunctionalInterface
  public interface PositionedContents {
    void writeTo(FileChannel channel) throws IOException;
  }

  private AtomicFile() {}

  /** Writes {@code text} as UTF-8. */
  public static void write(Path file, String text) {
    write(file, out -> out.write(text.getBytes(StandardCharsets.UTF_8)));
  }

  /** Writes {@code contents}, creating the file's folder if need be. */
  public static void write(Path file, Contents contents) {
    write(file, PartialFiles.beside(file), false, inOrder(contents));
  }

  /**
   * As {@link #write(Path, Contents)}, for a large file whose writer goes back to fill something
   * in. What it has written is deleted even if the process is interrupted.
   */
  public static void writePositioned(Path file, PositionedContents contents) {
    Path partial = PartialFiles.beside(file);
    PartialFiles.deleteOnExit(partial);
    write(file, partial, false, contents);
  }

  /**
   * As {@link #write}, for a large file that must survive the machine's failure too. The next
   * attempt reuses what a killed process has left, so only one process may write the file at a
   * time.
   */
  public static void writeDurably(Path file, Contents contents) {
    write(
        file, file.resolveSibling("." + file.getFileName() + ".partial"), true, inOrder(contents));
  }

  /** Returns a stream that writes at the position of {@code channel}, and closes it. */
  public static OutputStream buffered(FileChannel channel) {
    return new BufferedOutputStream(Channels.newOutputStream(channel), 1 << 16);
  }

  private static PositionedContents inOrder(Contents contents) {
    return channel -> {
      try (OutputStream out = buffered(channel)) {
        contents.writeTo(out);
      }
    };
  }

  private static void write(Path file, Path partial, boolean durable, PositionedContents contents) {
    if (Files.isDirectory(file)) {
      throw new IngotException(file + ": cannot be written: it is a folder");
    }
    Path folder = Objects.requireNonNull(file.toAbsolutePath().getParent());
    try {
      if (!Files.isDirectory(folder)) {
        Files.createDirectories(folder);
      }
      PartialFiles.sweep(folder);
      try {
        Files.deleteIfExists(partial);
        try (FileChannel channel =
            FileChannel.open(partial, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE)) {
          contents.writeTo(channel);
        }
        if (durable) {
          try (FileChannel written = FileChannel.open(partial, StandardOpenOption.WRITE)) {
            written.force(true);
          }
        }
        Files.move(partial, file, StandardCopyOption.ATOMIC_MOVE);
      } finally {
        Files.deleteIfExists(partial);
      }
    } catch (IOException e) {
      throw IngotException.writing(file, e);
    }
  }
}
