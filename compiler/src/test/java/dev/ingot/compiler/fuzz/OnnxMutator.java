package dev.ingot.compiler.fuzz;

import com.google.protobuf.ByteString;
import com.google.protobuf.CodedInputStream;
import com.google.protobuf.CodedOutputStream;
import com.google.protobuf.WireFormat;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Changes the fields of an ONNX file, so that it stays well-formed protobuf. */
final class OnnxMutator {
  /**
   * The kind of message that each field holds, where the field is written as {@code KIND.NUMBER}.
   */
  private static final Map<String, String> MESSAGES =
      Map.ofEntries(
          Map.entry("model.7", "graph"),
          Map.entry("model.8", "opset"),
          Map.entry("model.25", "function"),
          Map.entry("graph.1", "node"),
          Map.entry("graph.5", "tensor"),
          Map.entry("graph.11", "value"),
          Map.entry("node.5", "attribute"),
          Map.entry("attribute.5", "tensor"),
          Map.entry("attribute.6", "graph"),
          Map.entry("function.7", "node"),
          Map.entry("value.2", "type"),
          Map.entry("type.1", "typed"),
          Map.entry("typed.2", "shape"),
          Map.entry("shape.1", "size"));

  /** Sizes, integer attributes and opsets. Other integers are codes of types. */
  private static final List<String> NUMBERS =
      List.of("size.1", "tensor.1", "attribute.3", "attribute.8", "opset.2");

  private static final List<String> DATA = List.of("tensor.9", "attribute.2", "attribute.7");
  private static final String OPERAND = "node.1";

  /** Its value is a {@link Long}, a {@link ByteString}, or null if it has children instead. */
  private static final class Field {
    final String role;
    final int tag;
    final List<Field> siblings;
    List<Field> children = List.of();
    Object value;

    Field(String role, int tag, List<Field> siblings) {
      this.role = role;
      this.tag = tag;
      this.siblings = siblings;
    }
  }

  private final Map<String, List<Field>> donors = new HashMap<>();

  /** Takes valid files, whose fields are grafted into others. */
  OnnxMutator(List<byte[]> corpus) {
    corpus.stream()
        .flatMap(file -> all(parse("model", ByteString.copyFrom(file))))
        .forEach(field -> donors.computeIfAbsent(field.role, any -> new ArrayList<>()).add(field));
  }

  byte[] mutate(byte[] file, Dice dice) {
    List<Field> model = parse("model", ByteString.copyFrom(file));
    do {
      mutate(all(model).toList(), dice);
    } while (!model.isEmpty() && dice.oneIn(3));
    return write(model);
  }

  private void mutate(List<Field> fields, Dice dice) {
    switch (dice.below(16)) {
      case 0, 1, 2, 3 -> change(pick(fields, NUMBERS, dice), dice);
      case 4, 5, 6 -> changeEverywhere(fields, pick(fields, NUMBERS, dice), dice);
      case 7, 8 -> change(pick(fields, DATA, dice), dice);
      case 9 -> change(dice.pick(fields), dice);
      case 10 ->
          rewire(
              pick(fields, List.of(OPERAND), dice), pick(fields, List.of(OPERAND, "node.2"), dice));
      case 11 -> graft(pick(fields, List.of("node.4", "node.5", "attribute.4"), dice), dice);
      case 12 -> graft(dice.pick(fields), dice);
      case 13 -> {
        Field twice = dice.pick(fields);
        twice.siblings.add(twice);
      }
      default -> {
        Field gone =
            dice.oneIn(2)
                ? pick(fields, List.of("node.5", OPERAND, "shape.1"), dice)
                : dice.pick(fields);
        gone.siblings.remove(gone);
      }
    }
  }

  /** Picks a field of one of these roles, or any if there is none. */
  private static Field pick(List<Field> fields, List<String> roles, Dice dice) {
    List<Field> fitting = fields.stream().filter(field -> roles.contains(field.role)).toList();
    return dice.pick(fitting.isEmpty() ? fields : fitting);
  }

  private static void change(Field field, Dice dice) {
    if (field.value instanceof Long number) {
      field.value = dice.integer(number);
    } else if (field.value instanceof ByteString bytes && bytes.size() >= Float.BYTES) {
      ByteBuffer data = ByteBuffer.wrap(bytes.toByteArray()).order(ByteOrder.LITTLE_ENDIAN);
      if (bytes.size() % Long.BYTES == 0 && !dice.oneIn(4)) {
        int at = dice.below(bytes.size() / Long.BYTES) * Long.BYTES;
        data.putLong(at, dice.integer(data.getLong(at)));
      } else {
        data.putFloat(dice.below(bytes.size() / Float.BYTES) * Float.BYTES, dice.real());
      }
      field.value = ByteString.copyFrom(data);
    }
  }

  /** Sizes that were equal stay so, and the model often stays well-typed. */
  private static void changeEverywhere(List<Field> fields, Field example, Dice dice) {
    if (example.value instanceof Long old) {
      long number = dice.integer(old);
      fields.stream()
          .filter(field -> field.role.equals(example.role) && old.equals(field.value))
          .forEach(field -> field.value = number);
    }
  }

  private static void rewire(Field operand, Field source) {
    if (operand.role.equals(OPERAND) && source.value instanceof ByteString name) {
      operand.value = name;
    }
  }

  private void graft(Field field, Dice dice) {
    Field donor = dice.pick(donors.get(field.role));
    if (donor.tag == field.tag) {
      field.value = donor.value;
      if (donor.value == null) {
        field.children =
            parse(MESSAGES.get(field.role), ByteString.copyFrom(write(donor.children)));
      }
    }
  }

  private static Stream<Field> all(List<Field> fields) {
    return fields.stream().flatMap(field -> Stream.concat(Stream.of(field), all(field.children)));
  }

  private static List<Field> parse(String kind, ByteString message) {
    List<Field> fields = new ArrayList<>();
    try {
      for (CodedInputStream in = message.newCodedInput(); !in.isAtEnd(); ) {
        int tag = in.readTag();
        Field field = new Field(kind + "." + WireFormat.getTagFieldNumber(tag), tag, fields);
        switch (WireFormat.getTagWireType(tag)) {
          case WireFormat.WIRETYPE_VARINT -> field.value = in.readInt64();
          case WireFormat.WIRETYPE_FIXED32 -> field.value = ByteString.copyFrom(in.readRawBytes(4));
          case WireFormat.WIRETYPE_FIXED64 -> field.value = ByteString.copyFrom(in.readRawBytes(8));
          default -> {
            if (MESSAGES.containsKey(field.role)) {
              field.children = parse(MESSAGES.get(field.role), in.readBytes());
            } else {
              field.value = in.readBytes();
            }
          }
        }
        fields.add(field);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return fields;
  }

  private static byte[] write(List<Field> fields) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    CodedOutputStream out = CodedOutputStream.newInstance(bytes, 64);
    try {
      for (Field field : fields) {
        out.writeUInt32NoTag(field.tag);
        if (field.value instanceof Long number) {
          out.writeInt64NoTag(number);
        } else if (!(field.value instanceof ByteString data)) {
          out.writeByteArrayNoTag(write(field.children));
        } else if (WireFormat.getTagWireType(field.tag) == WireFormat.WIRETYPE_LENGTH_DELIMITED) {
          out.writeBytesNoTag(data);
        } else {
          out.writeRawBytes(data);
        }
      }
      out.flush();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return bytes.toByteArray();
  }
}
