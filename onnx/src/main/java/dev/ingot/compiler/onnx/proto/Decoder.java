package dev.ingot.compiler.onnx.proto;

import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.UnsupportedException;
import dev.ingot.tensor.limit.Limits;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.IntStream;

/** Turns messages into records. The numbers are those of the fields in {@code onnx.proto}. */
final class Decoder {
  private final ModelFolder folder;
  private int nodes;

  Decoder(ModelFolder folder) {
    this.folder = folder;
  }

  ModelProto model(ProtoMessage model) {
    ProtoMessage graph =
        model
            .message(7)
            .orElseThrow(() -> new IngotException("truncated or not ONNX: it holds no graph"));
    if (!model.has(8)) {
      throw new IngotException("truncated or not ONNX: it states no opset");
    }
    return new ModelProto(opset(model, 8), graph(graph), model.messages(25, this::function));
  }

  private static OptionalLong opset(ProtoMessage owner, int field) {
    return owner.messages(field, entry -> Map.entry(entry.string(1), entry.integer(2))).stream()
        .filter(entry -> isStandard(entry.getKey()))
        .mapToLong(Map.Entry::getValue)
        .max();
  }

  private FunctionProto function(ProtoMessage function) {
    return new FunctionProto(
        operator(function.string(10), function.string(1), function.string(13)),
        opset(function, 9),
        function.strings(4),
        function.strings(5),
        attributes(function, 11),
        function.messages(7, this::node));
  }

  private GraphProto graph(ProtoMessage graph) {
    if (graph.has(15)) {
      throw new UnsupportedException("sparse initializers are not supported");
    }
    return new GraphProto(
        graph.messages(1, this::node),
        graph.messages(5, tensor -> new TensorProto(tensor, folder)),
        graph.messages(11, Decoder::valueInfo),
        graph.messages(12, Decoder::valueInfo));
  }

  private NodeProto node(ProtoMessage node) {
    if (++nodes > Limits.ONNX_NODES) {
      throw new IngotException("the file has more than " + Limits.ONNX_NODES + " nodes");
    }
    if (!node.has(4)) {
      throw new IngotException("damaged or not ONNX: a node has no operator");
    }
    return new NodeProto(
        node.string(3),
        operator(node.string(7), node.string(4), node.string(8)),
        node.strings(1),
        node.strings(2),
        attributes(node, 5));
  }

  private static String operator(String domain, String name, String overload) {
    return (isStandard(domain) ? "" : domain + ".")
        + name
        + (overload.isEmpty() ? "" : ":" + overload);
  }

  private static boolean isStandard(String domain) {
    return domain.isEmpty() || domain.equals("ai.onnx");
  }

  private Map<String, AttributeProto> attributes(ProtoMessage owner, int field) {
    Map<String, AttributeProto> attributes = new LinkedHashMap<>();
    owner
        .messages(field, attribute -> Map.entry(attribute.string(1), attribute(attribute)))
        .forEach(entry -> attributes.put(entry.getKey(), entry.getValue()));
    return attributes;
  }

  private AttributeProto attribute(ProtoMessage attribute) {
    if (!attribute.string(21).isEmpty()) {
      return new AttributeProto.Reference(attribute.string(21));
    }
    // The first files state no type. Types 1 to 8 keep their values in the fields 2 to 9.
    int field =
        attribute.has(20)
            ? (int) attribute.integer(20) + 1
            : IntStream.rangeClosed(2, 9).filter(attribute::has).findFirst().orElse(0);
    return switch (field) {
      case 2 -> new AttributeProto.Real(attribute.floats(2).stream().findFirst().orElse(0f));
      case 3 -> new AttributeProto.Int(attribute.integer(3));
      case 4 -> new AttributeProto.Text(attribute.string(4));
      case 5 -> new AttributeProto.Data(new TensorProto(value(attribute, 5), folder));
      case 6 -> new AttributeProto.Subgraph(graph(value(attribute, 6)));
      case 7 -> new AttributeProto.Reals(attribute.floats(7));
      case 8 -> new AttributeProto.Ints(attribute.integers(8));
      case 9 -> new AttributeProto.Texts(attribute.strings(9));
      default -> new AttributeProto.Other();
    };
  }

  private static ProtoMessage value(ProtoMessage attribute, int field) {
    return attribute
        .message(field)
        .orElseThrow(
            () -> new IngotException("the attribute " + attribute.string(1) + " has no value"));
  }

  private static ValueInfoProto valueInfo(ProtoMessage info) {
    Optional<ProtoMessage> type = info.message(2);
    Optional<ProtoMessage> tensor = type.flatMap(kinds -> kinds.message(1));
    // A sequence of maps is what ZipMap gives, and is imported as a matrix.
    boolean isRowsOfMaps =
        type.flatMap(kinds -> kinds.message(4))
            .flatMap(sequence -> sequence.message(1))
            .filter(item -> item.has(5))
            .isPresent();
    return new ValueInfoProto(
        info.string(1),
        isRowsOfMaps
            || type.filter(kinds -> IntStream.of(4, 5, 8, 9).anyMatch(kinds::has)).isEmpty(),
        tensor.map(fields -> fields.integer(1)).orElse(0L),
        tensor.flatMap(fields -> fields.message(2)).map(shape -> shape.messages(1, Decoder::size)));
  }

  private static ValueInfoProto.Dimension size(ProtoMessage size) {
    return new ValueInfoProto.Dimension(size.has(1) ? size.integer(1) : -1, size.string(2));
  }
}
