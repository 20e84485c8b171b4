package dev.ingot.codegen.cuda;

import dev.ingot.ir.graph.Computation;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.list.Lists;
import dev.ingot.ir.op.Assembly;
import dev.ingot.ir.op.Assertion;
import dev.ingot.ir.op.Attributes;
import dev.ingot.ir.op.Compression;
import dev.ingot.ir.op.Conversion;
import dev.ingot.ir.op.Convolution;
import dev.ingot.ir.op.Indexing;
import dev.ingot.ir.op.Matmul;
import dev.ingot.ir.op.Movement;
import dev.ingot.ir.op.Normalization;
import dev.ingot.ir.op.Op;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.Pool;
import dev.ingot.ir.op.Reduce;
import dev.ingot.ir.op.Resize;
import dev.ingot.ir.op.Rotary;
import dev.ingot.ir.op.Sequence;
import dev.ingot.ir.type.Dim;
import dev.ingot.tensor.ElementType;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/** Which nodes have a GPU kernel, and what writes it. */
public final class GpuKernels {
  /** A kernel's parameter has room for 4 KB of addresses and sizes. */
  public static final int MAX_OPERANDS = 96;

  /**
   * The ops with a kernel of their own. Pointwise ones share one, and any other stays on the host.
   */
  private static final Map<Op, Function<NodeKernel, View>> WRITERS =
      Map.ofEntries(
          writes(Convolution.CONV, GpuKernels::convolution),
          writes(Convolution.CONV_TRANSPOSE, MatmulKernels::convolution),
          writes(Matmul.LINEAR, MatmulKernels::linear),
          writes(Compression.COMPRESSED_LINEAR, MatmulKernels::compressedLinear),
          writes(Compression.DECOMPRESS, CompressedRows::decompress),
          writes(Matmul.MATMUL, MatmulKernels::matmul),
          writes(Matmul.ATTENTION, AttentionKernel::write),
          writes(Rotary.ROTARY, ElementKernels::rotary),
          writes(Pool.MAX_POOL, WindowKernels::pool),
          writes(Pool.AVG_POOL, WindowKernels::pool),
          writes(Resize.RESIZE, WindowKernels::resize),
          writes(Reduce.REDUCE_SUM, LineKernels::reduce),
          writes(Reduce.REDUCE_MEAN, LineKernels::reduce),
          writes(Reduce.REDUCE_MAX, LineKernels::reduce),
          writes(Reduce.REDUCE_MIN, LineKernels::reduce),
          writes(Reduce.REDUCE_PROD, LineKernels::reduce),
          writes(Normalization.SOFTMAX, LineKernels::softmax),
          writes(Normalization.LOG_SOFTMAX, LineKernels::softmax),
          writes(Normalization.LAYER_NORM, LineKernels::normalize),
          writes(Normalization.RMS_NORM, LineKernels::normalize),
          writes(Movement.TRANSPOSE, ElementKernels::transpose),
          writes(Assembly.CONCAT, ElementKernels::concat),
          writes(Assembly.PAD, ElementKernels::pad),
          writes(Indexing.GATHER, ElementKernels::gather),
          writes(Indexing.GATHER_ELEMENTS, ElementKernels::gatherElements),
          writes(Indexing.GATHER_ND, ElementKernels::gatherNd),
          writes(Sequence.IOTA, ElementKernels::iota),
          writes(Sequence.SIZES, ElementKernels::sizes));

  private static final Set<ElementType> TYPES =
      EnumSet.of(
          ElementType.F32,
          ElementType.F16,
          ElementType.BF16,
          ElementType.I64,
          ElementType.I32,
          ElementType.I8,
          ElementType.U8,
          ElementType.BOOL);

  private GpuKernels() {}

  /** Says why a computed node cannot run on a GPU, as a clause in a user's words. */
  public static Optional<String> objection(Node node) {
    Computation computation = node.computation().orElseThrow();
    OpCall call = computation.head();
    boolean isView =
        call.op() instanceof Movement
            || (call.op() == Assertion.ASSERT && node.plainCall().isPresent());
    if (!isView && writer(call.op()).isEmpty()) {
      return Optional.of(call.op().mnemonic() + " has no GPU kernel");
    }
    Optional<ElementType> lacking =
        Stream.concat(
                Stream.concat(node.operands().stream(), Stream.of(node))
                    .map(value -> value.type().element()),
                computation
                    .calls()
                    .filter(step -> step.op() == Conversion.CAST)
                    .map(step -> step.get(Attributes.TYPE)))
            .filter(type -> !TYPES.contains(type))
            .findFirst();
    if (lacking.isPresent()) {
      return Optional.of("no GPU kernel takes " + lacking.get());
    }
    if (node.operands().size() > MAX_OPERANDS) {
      return Optional.of("a GPU kernel takes at most " + MAX_OPERANDS + " operands");
    }
    if (call.op() == Resize.RESIZE
        && (call.get(Resize.ANTIALIAS)
            || call.get(Resize.COORDINATES) == Resize.Coordinates.TF_CROP_AND_RESIZE)) {
      return Optional.of("the GPU's resize neither antialiases nor crops");
    }
    if (call.op() == Matmul.ATTENTION && !hasShortHeads(call, node)) {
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
    return Optional.ofNullable(WRITERS.get(op));
  }

  private static Map.Entry<Op, Function<NodeKernel, View>> writes(
      Op op, Function<NodeKernel, View> writer) {
    return Map.entry(op, writer);
  }

  private static View convolution(NodeKernel kernel) {
    return WindowKernels.isDepthwise(kernel)
        ? WindowKernels.depthwise(kernel)
        : MatmulKernels.convolution(kernel);
  }

  private static boolean hasShortHeads(OpCall attention, Node node) {
    List<List<Dim>> shapes =
        attention.permuted(
            node.operands().stream().map(operand -> operand.type().shape()).toList(),
            (transpose, shape) -> Lists.pick(shape, transpose.get(Movement.PERM)));
    return Stream.of(shapes.get(0), shapes.get(2))
        .map(shape -> shape.get(shape.size() - 1))
        .allMatch(
            size ->
                size.isConstant() && size.value() >= 1 && size.value() <= AttentionKernel.MAX_HEAD);
  }
}
