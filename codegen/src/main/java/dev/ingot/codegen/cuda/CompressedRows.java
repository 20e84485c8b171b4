package dev.ingot.codegen.cuda;

import dev.ingot.ir.list.Lists;
import dev.ingot.ir.op.CompressedFormat;
import dev.ingot.ir.op.Compression;
import java.util.List;

/** Writes the code that reads compressed weights through {@code compressed.cuh}. */
final class CompressedRows {
  private CompressedRows() {}

  /** Returns {@code view} with each row's words side by side. */
  static View words(NodeKernel kernel, View view) {
    return view.strides().get(view.rank() - 1).is(1)
        ? view
        : kernel.rowMajor(view, "a compressed row is read as neighbouring words");
  }

  /** Returns an expression for the {@code CompressedRow} at a position along the leading axes. */
  static String row(KernelStruct k, CompressedFormat format, View words, List<Coordinate> at) {
    return k.text(
        "CompressedRow<Encoding::$, Encoding::$, Encoding::$, $, $>{$ + ($)}",
        format.levels().name(),
        format.scales().name(),
        format.zeros().name(),
        format.block(),
        format.blocksInGroup(),
        k.pointer(words),
        k.offset(words.picked(Lists.range(0, at.size())), at));
  }

  static View decompress(NodeKernel kernel) {
    KernelStruct k = kernel.struct();
    View words = words(kernel, kernel.operand(0));
    int last = words.rank() - 1;
    List<Coordinate> at = kernel.beginMap(Lists.range(0, last + 1), axis -> axis == last);
    String row = row(k, CompressedFormat.of(kernel.call()), words, at.subList(0, last));
    String weights = k.let("$.weights($)", row, at.get(last));
    return kernel.endMap(
        at, weights + (k.lanes() == 1 ? k.text("[$ % 4]", at.get(last)) : "[lane]"));
  }

  /** Writes a copy that rounds each block of a row as {@link Compression#round} does. */
  static KernelStruct rounding(View source, View target, int block) {
    KernelStruct k = new KernelStruct();
    k.useVectors();
    int last = source.rank() - 1;
    List<Coordinate> at = Coordinate.split("first", target.shape());
    at = Coordinate.replacing(at, last, at.get(last).withLanes());
    k.line("INLINE void compute(int item) const {");
    k.line("int first = item * $;", k.lanes());
    k.line("f32 largest = $;", Compression.LEAST_MAGNITUDE);
    k.line("#pragma unroll");
    k.line("for (int i = 0; i < $; i += $) {", block, k.lanes());
    Coordinate other = Coordinate.of(k.let("$ / $ * $ + i", at.get(last), block, block));
    String others = k.let("$", k.vector(source, Coordinate.replacing(at, last, other.withLanes())));
    k.forEachLane();
    k.line("largest = op::max(largest, fabsf($[lane]));", others);
    k.closeBlocks();
    k.line("auto values = $;", k.vector(source, at));
    k.forEachLane();
    k.line("values[lane] = rintf(values[lane] * (127 / largest)) * (largest * (1.f / 127));");
    k.closeBlocks();
    k.store(target, at, "values");
    k.line("}");
    return k;
  }
}
