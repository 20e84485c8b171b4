package dev.ingot.tensor;

import dev.ingot.tensor.staging.StagedFile;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import org.jetbrains.annotations.ApiStatus;

/**
 * Writes a file in one call, as a {@link StagedFile}: it appears whole or not at all, and an
 * earlier one survives any failure.
 *
 * @hidden
 */
@ApiStatus.Internal
public final class AtomicFile {
  /** What goes into a file. */
  @FunctionalInterface
  public interface Contents {
    void writeTo(OutputStream out) throws IOException;
  }

  /** What goes into a file that is not written strictly in order. It leaves the channel open. */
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
    write(file, file, inOrder(contents));
  }

  /** Writes a file that, if it is new, is as private as {@code template}. */
  public static void writeLike(Path template, Path file, Contents contents) {
    write(file, template, inOrder(contents));
  }

  /** As {@link #write(Path, Contents)}, for a writer that goes back to fill something in. */
  public static void writePositioned(Path file, PositionedContents contents) {
    write(file, file, contents);
  }

  /** Returns a stream that writes at the position of {@code channel}. Closing it only flushes. */
  public static OutputStream buffered(FileChannel channel) {
    return new BufferedOutputStream(Channels.newOutputStream(channel), 1 << 16) {
      @Override
      public void close() throws IOException {
        flush();
      }
    };
  }

  private static PositionedContents inOrder(Contents contents) {
    return channel -> {
      try (OutputStream out = buffered(channel)) {
        contents.writeTo(out);
      }
    };
  }

  private static void write(Path file, Path template, PositionedContents contents) {
    if (Files.isDirectory(file)) {
      throw new IngotException(file + ": cannot be written: it is a folder");
    }
    try {
      if (Files.exists(file) && !Files.isRegularFile(file)) {
        // A pipe or a device holds nothing to lose, and must stay what it is.
        try (FileChannel channel = FileChannel.open(file, StandardOpenOption.WRITE)) {
          contents.writeTo(channel);
        }
        return;
      }
      try (StagedFile staged = StagedFile.beside(file, template)) {
        contents.writeTo(staged.channel());
        staged.commit();
      }
    } catch (IOException e) {
      throw IngotException.writing(file, e);
    }
  }
}
