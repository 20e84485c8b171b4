package dev.ingot.codegen.cuda;

import dev.ingot.ir.list.Lists;
import dev.ingot.ir.op.Scoring;
import dev.ingot.ir.type.Dim;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Precision;
import java.util.List;

/**
 * The kernels of {@code attention.cuh} and, under the precision {@code f16}, of {@code
 * tensor_attention.cuh}. The sizes of blocks and shared memory here are those of the skeletons.
 */
final class AttentionKernel {
  /** The rows of a longer head do not fit the shared memory of every GPU. */
  static final int MAX_HEAD = 192;

  private static final List<String> OPERANDS = List.of("query", "key", "value");

  private final NodeKernel kernel;
  private final KernelStruct k;

  /** The position {@code [batch..., i, j]}, in any of the matrices. */
  private final List<Coordinate> at;

  private final Dim batch;
  private final Dim queries;
  private final int depth;
  private final int width;

  private AttentionKernel(NodeKernel kernel) {
    this.kernel = kernel;
    k = kernel.struct();
    List<Dim> shape = kernel.shape();
    int rank = shape.size();
    List<Dim> leading = shape.subList(0, rank - 2);
    at =
        Lists.concat(
            Coordinate.split("batch", leading), List.of(Coordinate.of("i"), Coordinate.of("j")));
    batch = Dim.product(leading);
    queries = shape.get(rank - 2);
    depth = (int) kernel.operand(0).shape().get(kernel.operand(0).rank() - 1).value();
    width = (int) shape.get(rank - 1).value();
  }

  static View write(NodeKernel kernel) {
    AttentionKernel attention = new AttentionKernel(kernel);
    attention.begin();
    return kernel.precision() == Precision.F16 ? attention.onTensorCores() : attention.inFloats();
  }

  private void begin() {
    kernel.layOut(Lists.range(0, at.size()));
    k.sizeMethod("queries", queries);
    k.sizeMethod("keys", kernel.operand(1).shape().get(kernel.operand(1).rank() - 2));
    k.line("static constexpr bool NAN_TO_ZERO = $;", Scoring.of(kernel.call()).nanToZero());
    k.line("INLINE f32 score(int batch, int i, int j, f32 product) const { return $; }", score());
  }

  /** Returns {@link #at} for the queries, keys or values. Grouped heads share the latter two. */
  private List<Coordinate> positionIn(int operand) {
    int axis = at.size() - 3;
    if (axis < 0) {
      return at;
    }
    Dim many = kernel.shape().get(axis);
    Dim few = kernel.operand(operand).shape().get(axis);
    if (!many.isConstant() || !few.isConstant() || many.equals(few)) {
      return at;
    }
    Coordinate head = at.get(axis);
    return Coordinate.replacing(
        at, axis, new Coordinate(head.source(), many.floorDiv(few), few, head.wraps(), false));
  }

  private View inFloats() {
    for (int i = 0; i < OPERANDS.size(); i++) {
      k.line(
          "INLINE f32 $(int batch, int i, int j) const { return $; }",
          OPERANDS.get(i),
          k.element(kernel.operand(i), positionIn(i)));
    }
    k.line("INLINE void finish(int batch, int i, int j, f32 value) const {");
    kernel.finish(at, "value");
    int tile = 32;
    int pitch = (((depth + 3) / 4) | 1) * 4;
    int floats = tile * (2 * pitch + (width + tile - 1) / tile * tile + tile);
    kernel.explain("flash attention on CUDA cores, as tensor cores take it only under f16");
    return launch("Attention", tile, 256, floats * Float.BYTES);
  }

  private View onTensorCores() {
    int last = at.size() - 1;
    for (int i = 0; i < OPERANDS.size(); i++) {
      int axis = kernel.operand(i).rank() - 1;
      View heads = kernel.asFactor(kernel.operand(i), axis).picked(Lists.range(0, axis));
      k.line(
          "INLINE const f16* $(int batch, int i) const { return $ + ($); }",
          OPERANDS.get(i),
          k.pointer(heads),
          k.offset(heads, positionIn(i).subList(0, last)));
    }
    if (width % View.VECTOR == 0) {
      k.useVectors();
    }
    k.line("static constexpr int LANES = $;", k.lanes());
    k.line("INLINE void finish(int batch, int i, int j, Lanes<f32, LANES> values) const {");
    kernel.finish(Coordinate.replacing(at, last, at.get(last).withLanes()), "values[lane]");
    int tile = 64;
    int halves = tile * (2 * swizzledLength(depth) + swizzledLength(width));
    kernel.explain("flash attention on tensor cores, as the precision is f16");
    return launch("TensorAttention", tile, 128, halves * Short.BYTES);
  }

  private static int swizzledLength(int head) {
    return head <= 32 ? 32 : (head + 63) / 64 * 64;
  }

  private View launch(String skeleton, int queriesPerBlock, int threads, int sharedBytes) {
    Dim blocks = batch.times(queries.plus(queriesPerBlock - 1L).floorDiv(queriesPerBlock));
    return kernel.launch(
        List.of(new KernelLibrary.Form("", skeleton + "<$, " + depth + ", " + width + ">")),
        new GpuStep.BlockGrid(blocks, threads, sharedBytes));
  }

  /** Returns the expression that scales, caps and masks a product. */
  private String score() {
    Scoring scoring = Scoring.of(kernel.call());
    String score = k.text("product * $", scoring.scale());
    if (scoring.softcap() > 0) {
      score = k.text("tanhf($ / $) * $", score, scoring.softcap(), scoring.softcap());
    }
    String distance = "keys() - queries() + i - j";
    if (scoring.causal()) {
      score = k.text("($ >= 0 ? $ : $)", distance, score, scoring.fill());
    }
    if (scoring.window() > 0) {
      score =
          k.text(
              "(max($, -($)) < $ ? $ : $)",
              distance,
              distance,
              scoring.window(),
              score,
              scoring.fill());
    }
    if (kernel.operands().size() < 4) {
      return score;
    }
    View mask = kernel.operand(3);
    return mask.element() == ElementType.BOOL
        ? k.text("$ ? $ : $", k.element(mask, at), score, scoring.fill())
        : score + " + " + k.element(mask, at);
  }
}
