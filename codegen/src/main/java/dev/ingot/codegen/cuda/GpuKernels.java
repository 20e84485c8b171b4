package dev.ingot.codegen.cuda;

import dev.ingot.ir.graph.Computation;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.op.Attributes;
import dev.ingot.ir.op.Call;
import dev.ingot.ir.op.Conversion;
import dev.ingot.ir.op.Movement;
import dev.ingot.ir.op.Op;
import dev.ingot.ir.op.Permutations;
import dev.ingot.ir.op.Product;
import dev.ingot.ir.op.Reduce;
import dev.ingot.ir.op.Resize;
import dev.ingot.ir.type.Dim;
import dev.ingot.tensor.ElementType;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/** Which nodes have a GPU kernel, and what writes it. */
public final class GpuKernels {
  /** A kernel's parameter has room for 4 KB of addresses and sizes. */
  public static final int MAX_OPERANDS = 96;

  private GpuKernels() {}

  /** Says why a computed node cannot run on a GPU, as a clause in a user's words. */
  public static Optional<String> objection(Node node) {
    Computation computation = node.computation().orElseThrow();
    Call call = computation.head();
    if (!(call.op() instanceof Movement) && writer(call.op()).isEmpty()) {
      return Optional.of(call.op().mnemonic() + " has no GPU kernel");
    }
    if (Stream.concat(Stream.of(node), node.operands().stream())
            .anyMatch(value -> value.type().element() == ElementType.U64)
        || computation
            .calls()
            .anyMatch(
                step ->
                    step.op() == Conversion.CAST && step.get(Attributes.TYPE) == ElementType.U64)) {
      return Optional.of("no GPU kernel takes u64");
    }
    if (node.operands().size() > MAX_OPERANDS) {
      return Optional.of("a GPU kernel takes at most " + MAX_OPERANDS + " operands");
    }
    if (call.op() == Resize.RESIZE
        && (call.get(Resize.ANTIALIAS)
            || call.get(Resize.COORDINATES) == Resize.Coordinates.TF_CROP_AND_RESIZE)) {
      return Optional.of("the GPU's resize neither antialiases nor crops");
    }
    if (call.op() == Product.ATTENTION && !hasShortHeads(call, node)) {
      return Optional.of(
          "the GPU's attention takes heads of a fixed size from 1 to " + AttentionKernel.MAX_HEAD);
    }
    return Optional.empty();
  }

  /** Writes the kernel of a node to which there is no objection, and returns the node's value. */
  static View write(NodeKernel kernel) {
    return writer(kernel.call().op()).orElseThrow().apply(kernel);
  }

  private static Optional<Function<NodeKernel, View>> writer(Op op) {
    if (PointwiseCode.covers(op)) {
      return Optional.of(ElementKernels::pointwise);
    }
    if (op instanceof Reduce) {
      return Optional.of(LineKernels::reduce);
    }
    return switch (op.mnemonic()) {
      case "conv" ->
          Optional.of(
              kernel ->
                  WindowKernels.isDepthwise(kernel)
                      ? WindowKernels.depthwise(kernel)
                      : ProductKernels.convolution(kernel));
      case "conv_transpose" -> Optional.of(ProductKernels::convolution);
      case "linear" -> Optional.of(ProductKernels::linear);
      case "matmul" -> Optional.of(ProductKernels::matmul);
      case "attention" -> Optional.of(AttentionKernel::write);
      case "max_pool", "avg_pool" -> Optional.of(WindowKernels::pool);
      case "resize" -> Optional.of(WindowKernels::resize);
      case "softmax", "log_softmax" -> Optional.of(LineKernels::softmax);
      case "layer_norm", "rms_norm" -> Optional.of(LineKernels::normalize);
      case "transpose" -> Optional.of(ElementKernels::transpose);
      case "concat" -> Optional.of(ElementKernels::concat);
      case "pad" -> Optional.of(ElementKernels::pad);
      case "gather" -> Optional.of(ElementKernels::gather);
      case "gather_elements" -> Optional.of(ElementKernels::gatherElements);
      case "gather_nd" -> Optional.of(ElementKernels::gatherNd);
      case "iota" -> Optional.of(ElementKernels::iota);
      case "sizes" -> Optional.of(ElementKernels::sizes);
      default -> Optional.empty();
    };
  }

  private static boolean hasShortHeads(Call attention, Node node) {
    List<List<Dim>> shapes =
        attention.permuted(
            node.operands().stream().map(operand -> operand.type().shape()).toList(),
            (transpose, shape) -> Permutations.apply(transpose.get(Movement.PERM), shape));
    return Stream.of(shapes.get(0), shapes.get(2))
        .map(shape -> shape.get(shape.size() - 1))
        .allMatch(
            size ->
                size.isConstant() && size.value() >= 1 && size.value() <= AttentionKernel.MAX_HEAD);
  }
}
