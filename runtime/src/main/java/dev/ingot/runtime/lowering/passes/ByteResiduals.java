package dev.ingot.runtime.lowering.passes;

import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Conversion;
import dev.ingot.ir.op.Convolution;
import dev.ingot.ir.op.Product;
import dev.ingot.runtime.lowering.chain.IntegerEpilogue;
import dev.ingot.runtime.program.BoundPostOp;
import dev.ingot.runtime.program.Node;
import dev.ingot.runtime.program.Operation;
import dev.ingot.runtime.program.Origin;
import dev.ingot.runtime.program.Program;
import dev.ingot.runtime.program.Value;
import dev.ingot.tensor.ElementType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Lets an integer kernel add a quantised residual straight from its bytes, and drops the
 * dequantisation if nothing else reads it. {@code y + (r - zero) * scale} becomes {@code (y / scale
 * + r - zero) * scale}, whose 8-bit operands only {@link IntegerEpilogue} understands.
 */
public final class ByteResiduals {
  /**
   * Within these bounds, dividing by a scale and multiplying again neither overflows nor flushes.
   */
  private static final float MIN_SCALE = 1e-12f;

  private static final float MAX_SCALE = 1e12f;

  private final Map<Value, Operation> dequantized = new HashMap<>();

  private ByteResiduals() {}

  public static Program inlined(Program program) {
    ByteResiduals residuals = new ByteResiduals();
    List<Node> nodes = new ArrayList<>();
    Set<Value> read = new HashSet<>();
    for (Node node : program.nodes()) {
      Operation bytes = node.operation();
      if (bytes.op() instanceof Conversion
          && bytes.op() == Conversion.DEQUANTIZE
          && node.postOps().isEmpty()
          && isPerTensor(bytes)) {
        residuals.dequantized.put(node.result(), bytes);
      }
      nodes.add(scalesItsSums(node) ? residuals.inline(node) : node);
    }
    if (residuals.dequantized.isEmpty()) {
      return program;
    }
    nodes.forEach(node -> node.operands().forEach(operand -> read.add(operand.root())));
    program.outputs().forEach(output -> read.add(output.root()));
    List<Node> kept = new ArrayList<>();
    List<Program.View> views = new ArrayList<>(program.views());
    for (Node node : nodes) {
      Operation bytes = residuals.dequantized.get(node.result());
      if (bytes != null && !read.contains(node.result())) {
        views.add(new Program.View(node.name(), bytes.operand(1)));
      } else {
        kept.add(node);
      }
    }
    return new Program(
        program.inputs(),
        List.copyOf(kept),
        program.outputs(),
        program.precision(),
        List.copyOf(views));
  }

  private static boolean isPerTensor(Operation bytes) {
    return bytes.operand(0).elementType().bytes() == 1
        && bytes.operand(2).shape().product() == 1
        && bytes.operand(1).origin() instanceof Origin.Literal literal
        && literal.elements().elementCount() == 1
        && literal.elements().getDouble(0) >= MIN_SCALE
        && literal.elements().getDouble(0) <= MAX_SCALE;
  }

  /** Tells whether the node is one primitive, all of whose post-ops go through an epilogue. */
  private static boolean scalesItsSums(Node node) {
    Operation operation = node.operation();
    return (operation.op() == Convolution.CONV_INTEGER || operation.op() == Product.MATMUL_INTEGER)
        && operation.operands().stream().allMatch(operand -> operand.shape().product() > 0)
        && operation.operands().get(2).shape().product() == 1
        && !node.postOps().isEmpty()
        && node.postOps().get(0).casts(ElementType.F32);
  }

  /** Rewrites the first such addition, since a primitive sums only one residual in place. */
  private Node inline(Node node) {
    List<BoundPostOp<Value>> postOps = new ArrayList<>(node.postOps());
    for (int i = 0; i < postOps.size(); i++) {
      if (postOps.get(i).op() == Binary.ADD) {
        Operation bytes = dequantized.get(postOps.get(i).other());
        if (bytes != null) {
          postOps.set(i, BoundPostOp.binary(Binary.MUL, bytes.operand(1)));
          postOps.addAll(
              i,
              List.of(
                  BoundPostOp.binary(Binary.DIV, bytes.operand(1)),
                  BoundPostOp.binary(Binary.ADD, bytes.operand(0)),
                  BoundPostOp.binary(Binary.SUB, bytes.operand(2))));
          return node.with(node.operation(), postOps, node.result());
        }
      }
    }
    return node;
  }
}
