package dev.ingot.compiler.onnx;

import dev.ingot.ir.graph.Node;
import java.util.List;

/** What a name in a model stands for. */
sealed interface OnnxValue {
  /** A tensor. */
  record Single(Node node) implements OnnxValue {}

  /** A sequence of tensors. Its length is known, so it exists only while the model is imported. */
  record Several(List<Node> nodes) implements OnnxValue {}
}
