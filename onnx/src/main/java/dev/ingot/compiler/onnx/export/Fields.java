package dev.ingot.compiler.onnx.export;

import com.google.protobuf.ByteString;
import com.google.protobuf.UnknownFieldSet;
import com.google.protobuf.UnknownFieldSet.Field;
import dev.ingot.compiler.onnx.proto.DataType;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.TensorStream;
import dev.ingot.tensor.UnsupportedException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * A protobuf message under construction. Its numbers are those of the fields in {@code onnx.proto}.
 */
final class Fields {
  private final List<ByteString> fields = new ArrayList<>();

  static Fields ofTensor(String name, Tensor tensor) {
    Fields message = new Fields();
    Arrays.stream(tensor.shape()).forEach(size -> message.integer(1, size));
    message.integer(2, code(tensor.elementType())).text(8, name);
    if (tensor.elementType() == ElementType.STRING) {
      Arrays.stream(tensor.toStringArray()).forEach(text -> message.text(6, text));
      return message;
    }
    try {
      return message.bytes(9, ByteString.readFrom(new TensorStream(tensor)));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Returns ONNX's number for an element type. */
  static int code(ElementType type) {
    return DataType.of(type).code();
  }

  Fields integer(int number, long value) {
    return add(number, Field.newBuilder().addVarint(value));
  }

  Fields real(int number, float value) {
    return add(number, Field.newBuilder().addFixed32(Float.floatToRawIntBits(value)));
  }

  Fields text(int number, String value) {
    return bytes(number, ByteString.copyFromUtf8(value));
  }

  Fields message(int number, Fields message) {
    return bytes(number, message.encoded());
  }

  ByteString encoded() {
    if (fields.stream().mapToLong(ByteString::size).sum() > Tensor.MAX_ELEMENTS - (1 << 16)) {
      throw new UnsupportedException("an ONNX file holds at most 2 GB");
    }
    return ByteString.copyFrom(fields);
  }

  private Fields bytes(int number, ByteString value) {
    return add(number, Field.newBuilder().addLengthDelimited(value));
  }

  private Fields add(int number, Field.Builder field) {
    fields.add(UnknownFieldSet.newBuilder().addField(number, field.build()).build().toByteString());
    return this;
  }
}
