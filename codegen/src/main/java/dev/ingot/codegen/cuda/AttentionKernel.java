package dev.ingot.codegen.cuda;

import dev.ingot.ir.list.Lists;
import dev.ingot.ir.op.Product;
import dev.ingot.ir.type.Dim;
import dev.ingot.tensor.ElementType;
import java.util.List;

/** The kernel of {@code attention.cuh}. Its constants here are those of that skeleton. */
final class AttentionKernel {
  /** The rows of a longer head do not fit the shared memory of every GPU. */
  static final int MAX_HEAD = 192;

  private static final int TILE = 32;
  private static final int THREADS = 256;

  private AttentionKernel() {}

  static View write(NodeKernel kernel) {
    KernelStruct k = kernel.struct();
    List<Dim> shape = kernel.shape();
    int rank = shape.size();
    List<Dim> leading = shape.subList(0, rank - 2);
    List<Coordinate> at =
        Lists.concat(
            Coordinate.split("batch", leading), List.of(Coordinate.of("i"), Coordinate.of("j")));
    kernel.layOut(View.axes(0, rank));
    k.sizeMethod("queries", shape.get(rank - 2));
    k.sizeMethod("keys", kernel.operand(1).shape().get(kernel.operand(1).rank() - 2));
    List<String> names = List.of("query", "key", "value");
    for (int i = 0; i < names.size(); i++) {
      k.line(
          "INLINE f32 $(int batch, int i, int j) const { return $; }",
          names.get(i),
          k.element(kernel.operand(i), at));
    }
    k.line(
        "INLINE f32 score(int batch, int i, int j, f32 product) const { return $; }",
        score(kernel, at));
    k.line("INLINE void finish(int batch, int i, int j, f32 value) const {");
    kernel.finish(at, "value");

    int depth = (int) kernel.operand(0).shape().get(kernel.operand(0).rank() - 1).value();
    int width = (int) shape.get(rank - 1).value();
    int pitch = (((depth + 3) / 4) | 1) * 4;
    int floats = TILE * (2 * pitch + (width + TILE - 1) / TILE * TILE + TILE);
    Dim blocks = Dim.product(leading).times(shape.get(rank - 2).plus(TILE - 1).floorDiv(TILE));
    return kernel.launch(
        List.of(new KernelLibrary.Form("", "Attention<$, " + depth + ", " + width + ">")),
        new GpuStep.Blocks(blocks, THREADS, floats * Float.BYTES));
  }

  /** Returns the expression that scales and masks a product. */
  private static String score(NodeKernel kernel, List<Coordinate> at) {
    KernelStruct k = kernel.struct();
    String scaled = k.text("product * $", kernel.call().get(Product.SCALE));
    if (kernel.operands().size() < 4) {
      return scaled;
    }
    View mask = kernel.operand(3);
    return mask.element() == ElementType.BOOL
        ? k.text("$ ? $ : $", k.element(mask, at), scaled, kernel.call().get(Product.FILL))
        : scaled + " + " + k.element(mask, at);
  }
}
