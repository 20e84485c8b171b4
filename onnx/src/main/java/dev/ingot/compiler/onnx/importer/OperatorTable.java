package dev.ingot.compiler.onnx.importer;

import dev.ingot.compiler.onnx.model.OnnxNode;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/** The operators that can be imported, by name. */
public final class OperatorTable {
  /** The newest opset whose meanings are known. */
  public static final int MAX_OPSET = 27;

  private final Map<String, Operator> byName;

  public OperatorTable(List<Operator> operators) {
    byName = operators.stream().collect(Collectors.toMap(Operator::name, operator -> operator));
  }

  /** Returns the operator of a node, whether or not it has the node's opset. */
  Optional<Operator> find(OnnxNode node) {
    return Optional.ofNullable(byName.get(node.op()));
  }
}
