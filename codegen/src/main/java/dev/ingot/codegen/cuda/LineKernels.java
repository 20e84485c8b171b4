package dev.ingot.codegen.cuda;

import dev.ingot.ir.list.Lists;
import dev.ingot.ir.op.Attributes;
import dev.ingot.ir.op.Normalization;
import dev.ingot.ir.op.Reduce;
import dev.ingot.ir.type.Dim;
import dev.ingot.tensor.ElementType;
import java.util.List;

/** The kernels of {@code lines.cuh}, in which a group of threads folds a line of elements. */
final class LineKernels {
  private static final int WARP = 32;
  private static final int MIN_THREADS = 256;

  /** Eight floats side by side fill a sector of memory. */
  private static final int ADJACENT = 8;

  /** A group grows until each of its threads has about this many elements. */
  private static final int ELEMENTS_EACH = 8;

  private final NodeKernel kernel;
  private final KernelStruct k;
  private final List<Coordinate> at;
  private final Dim lines;
  private final Dim length;
  private final boolean contiguous;

  /** Writes the methods that read the lines along the {@code folded} axes. */
  private LineKernels(NodeKernel kernel, List<Integer> folded) {
    this.kernel = kernel;
    this.k = kernel.struct();
    View x = kernel.operand(0);
    List<Integer> order = x.order();
    List<Integer> along = order.stream().filter(folded::contains).toList();
    List<Integer> across = order.stream().filter(axis -> !folded.contains(axis)).toList();
    List<Coordinate> both =
        Lists.concat(
            Coordinate.split("line", x.picked(across).shape()),
            Coordinate.split("i", x.picked(along).shape()));
    List<Integer> axes = Lists.concat(across, along);
    at = Lists.range(0, x.rank()).stream().map(axis -> both.get(axes.indexOf(axis))).toList();
    lines = x.picked(across).count();
    length = x.picked(along).count();
    contiguous =
        order.stream()
            .filter(axis -> !x.shape().get(axis).is(1))
            .reduce((outer, inner) -> inner)
            .map(folded::contains)
            .orElse(true);
    kernel.layOut(order);
    k.sizeMethod("lines", lines);
    k.sizeMethod("length", length);
    k.line("INLINE $ at(int line, int i) const { return $; }", x.element(), k.element(x, at));
  }

  static View reduce(NodeKernel kernel) {
    LineKernels lines = new LineKernels(kernel, kernel.call().get(Attributes.AXES));
    KernelStruct k = kernel.struct();
    Reduce op = (Reduce) kernel.call().op();
    ElementType element = kernel.operand(0).element();
    String start =
        switch (op) {
          case REDUCE_SUM, REDUCE_MEAN -> "0";
          case REDUCE_PROD -> "1";
          case REDUCE_MAX, REDUCE_MIN -> extreme(element, op == Reduce.REDUCE_MIN);
        };
    String join =
        switch (op) {
          case REDUCE_SUM, REDUCE_MEAN -> "add";
          case REDUCE_PROD -> "mul";
          case REDUCE_MAX -> "max";
          case REDUCE_MIN -> "min";
        };
    boolean real = element == ElementType.F32;
    k.line("typedef $ Total;", real ? ElementType.F32 : ElementType.I64);
    k.line("INLINE Total start() const { return $; }", start);
    k.line("INLINE Total join(Total a, Total b) const { return op::$(a, b); }", join);
    k.line("INLINE void finish(int line, int i, Total total) const {");
    String divisor = real ? " / length()" : " / max(length(), 1)";
    kernel.finish(lines.at, "total" + (op == Reduce.REDUCE_MEAN ? divisor : ""));
    return lines.launch("Reduce", "");
  }

  static View softmax(NodeKernel kernel) {
    LineKernels lines = new LineKernels(kernel, List.of(kernel.call().get(Attributes.AXIS)));
    kernel.struct().line("INLINE void finish(int line, int i, f32 value) const {");
    kernel.finish(lines.at, "value");
    return lines.launch("Softmax", ", " + (kernel.call().op() == Normalization.LOG_SOFTMAX));
  }

  static View normalize(NodeKernel kernel) {
    LineKernels lines = new LineKernels(kernel, List.of(kernel.shape().size() - 1));
    KernelStruct k = kernel.struct();
    k.line("INLINE f32 epsilon() const { return $; }", kernel.call().get(Normalization.EPSILON));
    k.line("INLINE void finish(int line, int i, f32 value) const {");
    String scaled =
        kernel.operands().size() > 1 ? " * " + k.operand(kernel.operand(1), lines.at) : "";
    String shifted =
        kernel.operands().size() > 2 ? " + " + k.operand(kernel.operand(2), lines.at) : "";
    kernel.finish(lines.at, "value" + scaled + shifted);
    return lines.launch("Normalize", ", " + (kernel.call().op() == Normalization.LAYER_NORM));
  }

  /** Emits the largest or the lowest value of a type. */
  static String extreme(ElementType element, boolean largest) {
    return switch (element) {
      case F32 -> largest ? "infinity()" : "-infinity()";
      case BOOL -> largest ? "1" : "0";
      case U8 -> largest ? "255" : "0";
      default -> {
        long top = Long.MAX_VALUE >> (Long.SIZE - Byte.SIZE * element.bytes());
        yield largest ? top + "LL" : "-" + top + "LL - 1";
      }
    };
  }

  private View launch(String skeleton, String settings) {
    int adjacent = contiguous ? 1 : ADJACENT;
    int size = WARP / ADJACENT;
    while (size * adjacent < 1024 && size * ELEMENTS_EACH < Estimate.of(length)) {
      size *= 2;
    }
    int threads = Math.max(MIN_THREADS, size * adjacent);
    String form = skeleton + "<$, " + k.text("ThreadGroup<$, $>", size, adjacent) + settings + ">";
    kernel.explain(
        "%d threads share each line of %s elements%s",
        size,
        length,
        contiguous ? "" : ", and " + ADJACENT + " lines go together as they are strided");
    return kernel.launch(
        List.of(new KernelLibrary.Form("", form)),
        GpuStep.BlockGrid.covering(
            lines, threads / size, threads, threads / WARP * adjacent * Long.BYTES));
  }
}
