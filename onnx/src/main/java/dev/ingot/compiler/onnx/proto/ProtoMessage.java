package dev.ingot.compiler.onnx.proto;

import com.google.protobuf.CodedInputStream;
import com.google.protobuf.WireFormat;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.limit.Limits;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.LongConsumer;
import java.util.stream.Stream;

/**
 * One level of a protobuf message. It knows where its fields lie and decodes one only when asked,
 * so a weight is never read here and an unknown field is never entered.
 */
final class ProtoMessage {

  private static final int MAX_VARINT_BYTES = 10;
  private static final int CHUNK_BYTES = 1 << 13;

  /** A field's payload, which for a number is its encoding. */
  private record WireField(int number, int wireType, FileSpan payload) {}

  private final List<WireField> fields = new ArrayList<>();
  private final int depth;

  private ProtoMessage(FileSpan span, int depth) {
    if (depth > Limits.NESTING) {
      throw damaged(span, "messages nest more than " + Limits.NESTING + " deep");
    }
    this.depth = depth;
    for (long at = 0; at < span.length(); ) {
      if (fields.size() == Limits.ONNX_FIELDS) {
        throw damaged(span, "a message has more than " + Limits.ONNX_FIELDS + " fields");
      }
      WireField field = firstField(span.part(at, span.length()));
      fields.add(field);
      at = field.payload.offset() + field.payload.length() - span.offset();
    }
  }

  static ProtoMessage of(MappedFile file) {
    return new ProtoMessage(FileSpan.of(file), 0);
  }

  /**
   * Decodes a field's header from a copy of its few bytes. Handed the mapping itself, protobuf
   * would stop at 2 GB, and would copy it whole on a JVM that lacks {@code Unsafe}.
   */
  private static WireField firstField(FileSpan rest) {
    CodedInputStream in = CodedInputStream.newInstance(rest.part(0, 2 * MAX_VARINT_BYTES).copy());
    try {
      int tag = in.readTag();
      int wireType = WireFormat.getTagWireType(tag);
      int start = in.getTotalBytesRead();
      long length =
          switch (wireType) {
            case WireFormat.WIRETYPE_FIXED32 -> Integer.BYTES;
            case WireFormat.WIRETYPE_FIXED64 -> Long.BYTES;
            case WireFormat.WIRETYPE_VARINT -> {
              in.readRawVarint64();
              yield in.getTotalBytesRead() - start;
            }
            case WireFormat.WIRETYPE_LENGTH_DELIMITED -> {
              long declared = in.readRawVarint64();
              start = in.getTotalBytesRead();
              yield declared;
            }
            default -> throw damaged(rest, "no field starts here");
          };
      if (length < 0 || length > rest.length() - start) {
        throw damaged(
            rest,
            "a field declares %s bytes, but %d remain"
                .formatted(Long.toUnsignedString(length), rest.length() - start));
      }
      return new WireField(WireFormat.getTagFieldNumber(tag), wireType, rest.part(start, length));
    } catch (IOException e) {
      throw damaged(rest, "no whole field starts here");
    }
  }

  boolean has(int number) {
    return all(number).findAny().isPresent();
  }

  /** Returns an integer field, which is 0 if it is left out. */
  long integer(int number) {
    List<Long> values = integers(number);
    return values.isEmpty() ? 0 : values.get(values.size() - 1);
  }

  List<Long> integers(int number) {
    List<Long> values = new ArrayList<>();
    forEachInteger(number, value -> append(values, value));
    return values;
  }

  /** Visits a repeated integer field, packed or not. */
  void forEachInteger(int number, LongConsumer action) {
    for (FileSpan payload : numbers(number, WireFormat.WIRETYPE_VARINT)) {
      for (long at = 0; at < payload.length(); ) {
        FileSpan chunk = payload.part(at, CHUNK_BYTES);
        // A number that may straddle the end of a chunk is left to the next one.
        long end = chunk.length() - (chunk.length() == CHUNK_BYTES ? MAX_VARINT_BYTES : 0);
        CodedInputStream in = CodedInputStream.newInstance(chunk.copy());
        try {
          while (in.getTotalBytesRead() < end) {
            action.accept(in.readRawVarint64());
          }
        } catch (IOException e) {
          throw damaged(payload, "a list of integers is malformed");
        }
        at += in.getTotalBytesRead();
      }
    }
  }

  List<Float> floats(int number) {
    List<Float> values = new ArrayList<>();
    for (FileSpan payload : fixed(number, Float.BYTES)) {
      for (long at = 0; at < payload.length(); at += Float.BYTES) {
        append(values, payload.part(at, Float.BYTES).view().getFloat());
      }
    }
    return values;
  }

  /** Returns the bytes of a repeated field, packed or not, whose numbers are 4 or 8 bytes wide. */
  List<FileSpan> fixed(int number, int width) {
    List<FileSpan> payloads =
        numbers(number, width == 4 ? WireFormat.WIRETYPE_FIXED32 : WireFormat.WIRETYPE_FIXED64);
    for (FileSpan payload : payloads) {
      if (payload.length() % width != 0) {
        throw damaged(payload, "a list of floats ends within one");
      }
    }
    return payloads;
  }

  /** Returns a string field, which is empty if it is left out. */
  String string(int number) {
    return bytes(number).map(ProtoMessage::decode).orElse("");
  }

  List<String> strings(int number) {
    return delimited(number).map(ProtoMessage::decode).toList();
  }

  Optional<FileSpan> bytes(int number) {
    return delimited(number).reduce((first, last) -> last);
  }

  Optional<ProtoMessage> message(int number) {
    return bytes(number).map(payload -> new ProtoMessage(payload, depth + 1));
  }

  <T> List<T> messages(int number, Function<ProtoMessage, T> reader) {
    return delimited(number).map(span -> reader.apply(new ProtoMessage(span, depth + 1))).toList();
  }

  private Stream<WireField> all(int number) {
    return fields.stream().filter(field -> field.number == number);
  }

  private Stream<FileSpan> delimited(int number) {
    return all(number).map(field -> payload(field, WireFormat.WIRETYPE_LENGTH_DELIMITED));
  }

  private List<FileSpan> numbers(int number, int wireType) {
    return all(number).map(field -> payload(field, wireType)).toList();
  }

  private static FileSpan payload(WireField field, int wireType) {
    if (field.wireType != wireType && field.wireType != WireFormat.WIRETYPE_LENGTH_DELIMITED) {
      throw damaged(field.payload, "field " + field.number + " has the wrong form");
    }
    return field.payload;
  }

  private static <T> void append(List<T> values, T value) {
    if (values.size() == Limits.ONNX_FIELDS) {
      throw new IngotException("a list has more than " + Limits.ONNX_FIELDS + " numbers");
    }
    values.add(value);
  }

  private static String decode(FileSpan payload) {
    if (payload.length() > Limits.ONNX_STRING_BYTES) {
      throw damaged(payload, "a string is longer than " + Limits.ONNX_STRING_BYTES + " bytes");
    }
    return new String(payload.copy(), StandardCharsets.UTF_8);
  }

  private static IngotException damaged(FileSpan at, String cause) {
    return new IngotException(
        "truncated, damaged or not ONNX: at byte " + at.offset() + ", " + cause);
  }
}
