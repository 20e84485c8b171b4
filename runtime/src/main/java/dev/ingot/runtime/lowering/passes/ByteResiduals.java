package dev.ingot.runtime.lowering.passes;

import dev.ingot.runtime.lowering.chain.IntegerEpilogue;
import dev.ingot.runtime.program.Binary;
import dev.ingot.runtime.program.Convolution;
import dev.ingot.runtime.program.Node;
import dev.ingot.runtime.program.Operation;
import dev.ingot.runtime.program.Origin;
import dev.ingot.runtime.program.Pointwise;
import dev.ingot.runtime.program.PostOp;
import dev.ingot.runtime.program.Product;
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

  private final Map<Value, Pointwise.Dequantize> dequantized = new HashMap<>();

  private ByteResiduals() {}

  public static Program inlined(Program program) {
    ByteResiduals residuals = new ByteResiduals();
    List<Node> nodes = new ArrayList<>();
    Set<Value> read = new HashSet<>();
    for (Node node : program.nodes()) {
      if (node.operation() instanceof Pointwise.Dequantize bytes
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
      Pointwise.Dequantize bytes = residuals.dequantized.get(node.result());
      if (bytes != null && !read.contains(node.result())) {
        views.add(new Program.View(node.name(), bytes.scale()));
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

  private static boolean isPerTensor(Pointwise.Dequantize bytes) {
    return bytes.x().elementType().bytes() == 1
        && bytes.x().shape().equals(bytes.resultType().shape())
        && bytes.zeroPoint().shape().product() == 1
        && bytes.scale().origin() instanceof Origin.Literal literal
        && literal.elements().elementCount() == 1
        && literal.elements().getDouble(0) >= MIN_SCALE
        && literal.elements().getDouble(0) <= MAX_SCALE;
  }

  /** Tells whether the node is one primitive, all of whose post-ops go through an epilogue. */
  private static boolean scalesItsSums(Node node) {
    Operation operation = node.operation();
    return (operation instanceof Convolution.Quantized || operation instanceof Product.Quantized)
        && operation.operands().stream().allMatch(operand -> operand.shape().product() > 0)
        && operation.operands().get(2).shape().product() == 1
        && !node.postOps().isEmpty()
        && node.postOps().get(0).equals(new PostOp.Cast(ElementType.F32));
  }

  /** Rewrites the first such addition, since a primitive sums only one residual in place. */
  private Node inline(Node node) {
    List<PostOp> postOps = new ArrayList<>(node.postOps());
    for (int i = 0; i < postOps.size(); i++) {
      if (postOps.get(i) instanceof PostOp.Combine sum && sum.function() == Binary.ADD) {
        Pointwise.Dequantize bytes = dequantized.get(sum.other());
        if (bytes != null) {
          postOps.set(i, new PostOp.Combine(Binary.MUL, bytes.scale(), false));
          postOps.addAll(
              i,
              List.of(
                  new PostOp.Combine(Binary.DIV, bytes.scale(), false),
                  new PostOp.Combine(Binary.ADD, bytes.x(), false),
                  new PostOp.Combine(Binary.SUB, bytes.zeroPoint(), false)));
          return new Node(node.operation(), List.copyOf(postOps), node.result(), node.label());
        }
      }
    }
    return node;
  }
}
