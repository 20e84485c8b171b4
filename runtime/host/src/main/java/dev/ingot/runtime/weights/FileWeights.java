package dev.ingot.runtime.weights;

import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.ingot.runtime.offheap.Span;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.file.WeightFormat;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.JarURLConnection;
import java.net.URISyntaxException;
import java.net.URL;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;

/** Weights that are a range of a local file. They are read, not mapped, so none stays resident. */
final class FileWeights implements Weights {
  private final FileRange range;
  private final String place;

  private FileWeights(FileRange range, String place) {
    this.range = range;
    this.place = place;
  }

  /** Opens {@code url} if it is a local file, or an uncompressed entry of a local jar. */
  static Optional<Weights> open(URL url, String place) throws IOException {
    JarURLConnection jar =
        url.getProtocol().equals("jar")
                && url.openConnection() instanceof JarURLConnection connection
            ? connection
            : null;
    Optional<Path> path = localPath(jar == null ? url : jar.getJarFileURL());
    if (path.isEmpty()) {
      return Optional.empty();
    }
    FileChannel file = FileChannel.open(path.get());
    try {
      FileRange whole = new FileRange(file, 0, file.size());
      Optional<FileRange> range =
          jar == null ? Optional.of(whole) : ZipDirectory.storedEntry(whole, jar.getEntryName());
      if (range.isEmpty()) {
        file.close();
        return Optional.empty();
      }
      checkHeader(range.get(), place);
      return Optional.of(new FileWeights(range.get(), place));
    } catch (IOException | RuntimeException failure) {
      file.close();
      throw failure;
    }
  }

  /**
   * Copies weights that a fat jar holds compressed or nested to a temporary file, so that no plain
   * copy stays in memory. Where no such file can be made, this reads nothing.
   */
  static Optional<Weights> unpack(InputStream stream, String place) throws IOException {
    FileChannel file;
    try {
      // On Unix this removes the name at once, so not even a killed process leaves the file.
      file =
          FileChannel.open(
              Files.createTempFile("ingot-", ".weights"), READ, WRITE, DELETE_ON_CLOSE);
    } catch (IOException readOnly) {
      return Optional.empty();
    }
    try {
      FileRange range = new FileRange(file, 0, stream.transferTo(Channels.newOutputStream(file)));
      checkHeader(range, place);
      return Optional.of(new FileWeights(range, place));
    } catch (IOException | RuntimeException failure) {
      file.close();
      throw failure;
    }
  }

  @Override
  public long length() {
    return range.length();
  }

  @Override
  public void read(long offset, Span target) {
    try {
      long position = offset;
      for (ByteBuffer piece : target.pieces()) {
        range.read(position, piece);
        position += piece.limit();
      }
    } catch (IOException failure) {
      throw unreadable(place, failure);
    }
  }

  @Override
  public void close() {
    try {
      range.file().close();
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }

  static IngotException unreadable(String place, IOException failure) {
    // An interrupt closes a channel, and neither that nor a later read has a message.
    String cause =
        failure instanceof ClosedChannelException
            ? "a thread was interrupted while it read them"
            : failure.getMessage();
    return new IngotException(place + ": cannot be read: " + cause, failure);
  }

  private static Optional<Path> localPath(URL url) {
    try {
      return url.getProtocol().equals("file")
          ? Optional.of(Path.of(url.toURI())).filter(Files::isRegularFile)
          : Optional.empty();
    } catch (URISyntaxException | IllegalArgumentException notAPath) {
      // The class loader made this URL, so it can still stream it.
      return Optional.empty();
    }
  }

  private static void checkHeader(FileRange range, String place) throws IOException {
    byte[] header =
        range.read(0, (int) Math.min(WeightFormat.HEADER_BYTES, range.length())).array();
    long declared = WeightFormat.totalBytes(header, place);
    if (declared != range.length()) {
      throw new IngotException(
          "%s: declares %d bytes, but has %d".formatted(place, declared, range.length()));
    }
  }
}
