package dev.ingot.compiler.onnx;

import com.google.protobuf.CodedOutputStream;
import com.google.protobuf.WireFormat;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;

/** A protobuf message that is being written. */
final class Wire {
  private interface Write {
    void to(CodedOutputStream out) throws IOException;
  }

  private final ByteArrayOutputStream bytes = new ByteArrayOutputStream();

  Wire integer(int field, long value) {
    return write(out -> out.writeInt64(field, value));
  }

  Wire real(int field, float value) {
    return write(out -> out.writeFloat(field, value));
  }

  Wire string(int field, String value) {
    return bytes(field, value.getBytes(StandardCharsets.UTF_8));
  }

  Wire bytes(int field, byte[] value) {
    return write(out -> out.writeByteArray(field, value));
  }

  Wire message(int field, Wire value) {
    return bytes(field, value.toBytes());
  }

  /** Starts a field whose {@code length} bytes the caller puts after this message's. */
  Wire header(int field, long length) {
    return write(
        out -> {
          out.writeTag(field, WireFormat.WIRETYPE_LENGTH_DELIMITED);
          out.writeUInt64NoTag(length);
        });
  }

  /** Appends the fields of another message. */
  Wire merge(Wire other) {
    bytes.writeBytes(other.toBytes());
    return this;
  }

  byte[] toBytes() {
    return bytes.toByteArray();
  }

  Path save(Path file) {
    try {
      Files.createDirectories(file.toAbsolutePath().getParent());
      return Files.write(file, toBytes());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private Wire write(Write write) {
    try {
      CodedOutputStream out = CodedOutputStream.newInstance(bytes, 64);
      write.to(out);
      out.flush();
      return this;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
