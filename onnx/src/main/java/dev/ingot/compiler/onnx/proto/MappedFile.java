package dev.ingot.compiler.onnx.proto;

import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.file.SourceFile;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** A read-only file of any size, seen through mappings that each stay under Java's 2 GB. */
final class MappedFile {
  /** A window starts this often and is twice as long, so any shorter range lies within one. */
  private static final int STRIDE = 1 << 30;

  private final SourceFile source;
  private final long size;
  private final List<ByteBuffer> windows = new ArrayList<>();

  private MappedFile(SourceFile source, FileChannel channel) throws IOException {
    this.source = source;
    this.size = channel.size();
    for (long start = 0; start <= size; start += STRIDE) {
      long length = Math.min(size - start, Integer.MAX_VALUE);
      windows.add(channel.map(FileChannel.MapMode.READ_ONLY, start, length));
    }
  }

  static MappedFile open(Path path) throws IOException {
    if (Files.exists(path) && !Files.isRegularFile(path)) {
      throw new IOException("it is not a plain file");
    }
    SourceFile source = SourceFile.of(path);
    try (FileChannel channel = FileChannel.open(path)) {
      return new MappedFile(source, channel);
    }
  }

  Path path() {
    return source.path();
  }

  SourceFile source() {
    return source;
  }

  long size() {
    return size;
  }

  /** Returns a little-endian view of a range that the caller has checked to lie in the file. */
  ByteBuffer slice(long offset, int length) {
    ByteBuffer window = windows.get((int) (offset / STRIDE));
    int start = (int) (offset % STRIDE);
    ByteBuffer bytes =
        length <= window.limit() - start ? window.slice(start, length) : map(offset, length);
    return bytes.order(ByteOrder.LITTLE_ENDIAN);
  }

  private ByteBuffer map(long offset, int length) {
    try (FileChannel channel = FileChannel.open(path())) {
      source.verify();
      return channel.map(FileChannel.MapMode.READ_ONLY, offset, length);
    } catch (IOException e) {
      throw IngotException.reading(path(), e);
    }
  }
}
