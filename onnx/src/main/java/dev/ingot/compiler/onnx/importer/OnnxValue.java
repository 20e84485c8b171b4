package dev.ingot.compiler.onnx.importer;

import dev.ingot.compiler.onnx.proto.DataType;
import dev.ingot.ir.graph.Node;
import dev.ingot.tensor.ElementType;
import java.util.List;

/** What a name in a model stands for. */
public sealed interface OnnxValue {
  /**
   * A tensor.
   *
   * @param declared its type in the model. A 16-bit float is computed in {@code f32}, so its node
   *     has that type.
   */
  record Single(Node node, ElementType declared) implements OnnxValue {
    public Single(Node node) {
      this(node, node.type().element());
    }
  }

  /** A constant of 4-bit integers, which only dequantising reads. Its node has a byte for each. */
  record Nibbles(Node node, DataType declared) implements OnnxValue {}

  /** A sequence of tensors. Its length is known, so it exists only while the model is imported. */
  record Several(List<Node> nodes) implements OnnxValue {}

  /** A sequence that a loop has made. Its tensors lie along the first axis of {@code rows}. */
  record Stacked(Node rows) implements OnnxValue {}

  /**
   * Within a loop's body, a carried sequence, whose earlier tensors cannot be read.
   *
   * @param carried its place among the carried values
   * @param appended what this iteration has added so far
   */
  record Growing(int carried, List<Node> appended) implements OnnxValue {}
}
