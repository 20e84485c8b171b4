package dev.ingot.compiler.onnx.proto;

import java.nio.ByteBuffer;

/** A range of bytes within a file. */
record FileSpan(MappedFile file, long offset, long length) {
  /** The longest range that one buffer shows. */
  static final int MAX_VIEW = Integer.MAX_VALUE - 8;

  static FileSpan of(MappedFile file) {
    return new FileSpan(file, 0, file.size());
  }

  /** Returns {@code count} bytes from {@code start} on, or as many as there are. */
  FileSpan part(long start, long count) {
    return new FileSpan(file, offset + start, Math.min(count, length - start));
  }

  ByteBuffer view() {
    return file.slice(offset, Math.toIntExact(length));
  }

  byte[] copy() {
    ByteBuffer view = view();
    byte[] bytes = new byte[view.remaining()];
    view.get(bytes);
    return bytes;
  }
}
