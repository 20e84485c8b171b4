package dev.ingot.codegen.cuda;

import dev.ingot.ir.list.Lists;
import dev.ingot.ir.op.CompressedFormat;
import dev.ingot.ir.op.Compression;
import dev.ingot.ir.op.Convolution;
import dev.ingot.ir.op.Window;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.view.Permutation;
import dev.ingot.runtime.gpu.Tile;
import dev.ingot.runtime.gpu.TiledMatmul;
import dev.ingot.tensor.Precision;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;

/**
 * The kernels of {@code matmul.cuh}. A convolution is a matmul for each group, whose rows are the
 * positions of its result and whose sum runs over taps and then channels.
 */
final class MatmulKernels {
  /** Tiles are compiled for each of these values of the symbols. */
  private static final List<Estimate> USUAL_SYMBOLS =
      Stream.of(1, 16, 256).map(size -> new Estimate(size)).toList();

  /** The {@code Gemv} of {@code compressed.cuh}. Its rate is that of a GPU's memory, estimated. */
  private static final Tile GEMV = new Tile(1, 16, 128, 128, 0, 25);

  private MatmulKernels() {}

  static View linear(NodeKernel kernel) {
    View x = kernel.asFactor(kernel.operand(0), kernel.shape().size() - 1);
    View w = kernel.asFactor(kernel.operand(1), 1);
    return linear(
        kernel, x, () -> right(kernel.struct(), w.picked(List.of(0)), List.of(Coordinate.of("n"))));
  }

  static View compressedLinear(NodeKernel kernel) {
    KernelStruct k = kernel.struct();
    CompressedFormat format = CompressedFormat.of(kernel.call());
    View given = kernel.operand(0);
    View x =
        kernel.asFactor(
            kernel.call().get(Compression.ROUND)
                ? kernel.rounded(given, format.roundedBlock())
                : given,
            given.rank() - 1);
    View w = CompressedRows.words(kernel, kernel.operand(1));
    kernel.explain("the weights stay in %s, and are expanded as they are read", format.levels());
    return linear(
        kernel,
        x,
        () ->
            k.line(
                "INLINE auto right(int batch, int n) const { return $; }",
                CompressedRows.row(k, format, w, List.of(Coordinate.of("n")))));
  }

  private static View linear(NodeKernel kernel, View x, Runnable writeRight) {
    KernelStruct k = kernel.struct();
    int last = kernel.shape().size() - 1;
    List<Dim> leading = kernel.shape().subList(0, last);
    List<Coordinate> row = Coordinate.split("m", leading);
    plainRows(k, x, row);
    writeRight.run();
    kernel.layOut(Lists.range(0, last + 1));
    Dim columns = kernel.shape().get(last);
    Coordinate column = beginFinish(k, columns, "n");
    kernel.finish(Lists.concat(row, List.of(column)), biased(kernel, column));
    return launch(kernel, Dim.ONE, Dim.product(leading), columns, x.shape().get(last));
  }

  static View matmul(NodeKernel kernel) {
    KernelStruct k = kernel.struct();
    List<Dim> shape = kernel.shape();
    int rank = shape.size();
    View a = kernel.asFactor(kernel.operand(0), kernel.operand(0).rank() - 1);
    int last = kernel.operand(1).rank() - 1;
    View b =
        kernel.asFactor(
            kernel
                .operand(1)
                .picked(Lists.concat(Lists.range(0, last - 1), List.of(last, last - 1))),
            last);
    List<Dim> leading = shape.subList(0, rank - 2);
    List<Coordinate> batch = Coordinate.split("batch", leading);
    List<Coordinate> row = Lists.concat(batch, List.of(Coordinate.of("m")));
    plainRows(k, a, row);
    right(k, b.picked(Lists.range(0, last)), Lists.concat(batch, List.of(Coordinate.of("n"))));
    kernel.layOut(Lists.range(0, rank));
    Coordinate column = beginFinish(k, shape.get(rank - 1), "n");
    kernel.finish(Lists.concat(row, List.of(column)), "sums[lane]");
    return launch(
        kernel,
        Dim.product(leading),
        shape.get(rank - 2),
        shape.get(rank - 1),
        b.shape().get(last));
  }

  static View convolution(NodeKernel kernel) {
    KernelStruct k = kernel.struct();
    List<Dim> shape = kernel.shape();
    int rank = shape.size();
    boolean transposed = kernel.call().op() == Convolution.CONV_TRANSPOSE;
    Dim groups = Dim.of(kernel.call().get(Convolution.GROUPS));
    View given = kernel.operand(1);
    View grouped = given.split(0, groups, given.shape().get(0).floorDiv(groups));
    int inputs = transposed ? 1 : 2;
    List<Integer> spatial = Lists.range(3, rank + 1);
    // The weights become [group, output, taps..., input].
    View w =
        kernel.asFactor(
            grouped.picked(
                Lists.concat(Lists.concat(List.of(0, 3 - inputs), spatial), List.of(inputs))),
            2);
    // The image becomes [n, spatial..., group, input].
    View image = kernel.operand(0).split(1, groups, grouped.shape().get(inputs));
    View x =
        kernel.asFactor(
            image.picked(Lists.concat(Lists.concat(List.of(0), spatial), List.of(1, 2))), rank);

    Window window = Window.of(kernel.call(), Lists.from(given.shape(), 2));
    Dim columns = w.shape().get(1);
    if (transposed) {
      TransposedRows rows = new TransposedRows(k, x, w, window, shape);
      rows.write();
      finishConvolution(kernel, w, rows.group(), rows::locateRow);
      if (!rows.batch().equals(groups)) {
        kernel.explain("a matmul for each phase of the stride, with only the taps that reach it");
      }
      return launch(kernel, rows.batch(), rows.rows(), columns, rows.greatestDepth());
    }
    List<Dim> positions = Lists.concat(List.of(shape.get(0)), Lists.from(shape, 2));
    List<Coordinate> row = Coordinate.split("m", positions);
    List<Dim> summed = Lists.from(w.shape(), 2);
    new ImageRows(k, x, window, row, Coordinate.split("k", summed)).write();
    wholeColumns(k, Dim.product(summed));
    finishConvolution(kernel, w, Coordinate.of("batch"), () -> row);
    return launch(kernel, groups, Dim.product(positions), columns, Dim.product(summed));
  }

  /** Writes the columns and the epilogue, in which {@code row} gives {@code [n, spatial...]}. */
  private static void finishConvolution(
      NodeKernel kernel, View w, Coordinate group, Supplier<List<Coordinate>> row) {
    KernelStruct k = kernel.struct();
    right(k, w.picked(List.of(0, 1)), List.of(group, Coordinate.of("n")));
    kernel.layOut(Permutation.channelsLast(kernel.shape().size()).toList());
    Dim columns = w.shape().get(1);
    Coordinate channel =
        beginFinish(
            k, columns, w.shape().get(0).is(1) ? "n" : k.text("($ * $ + n)", group, columns));
    List<Coordinate> at = new ArrayList<>(row.get());
    at.add(1, channel);
    kernel.finish(at, biased(kernel, channel));
  }

  /** Lets every matmul of the batch sum over all of the right operand's columns. */
  private static void wholeColumns(KernelStruct k, Dim depth) {
    k.line("INLINE int depth(int batch) const { return $; }", depth);
    k.line("INLINE int right_step(int batch, int k) const { return k; }");
  }

  private static void plainRows(KernelStruct k, View x, List<Coordinate> row) {
    k.line(
        "INLINE Place row(int batch, int m) const { return {$}; }",
        k.offset(x.picked(Lists.range(0, x.rank() - 1)), row));
    wholeColumns(k, x.shape().get(x.rank() - 1));
    k.line("INLINE Place tap(int batch, int k) const { return {k}; }");
    k.line("INLINE const $* left(Place row, Place tap, bool&) const {", x.storedType());
    k.line("return $ + (row.offset + tap.offset);", k.pointer(x));
    k.line("}");
  }

  private static void right(KernelStruct k, View columns, List<Coordinate> at) {
    k.line(
        "INLINE const $* right(int batch, int n) const { return $ + ($); }",
        columns.storedType(),
        k.pointer(columns),
        k.offset(columns, at));
  }

  /** Opens the epilogue, and returns the position along the result's axis of columns. */
  private static Coordinate beginFinish(KernelStruct k, Dim columns, String position) {
    if (View.isWholeVectors(columns)) {
      k.useVectors();
    }
    k.line("static constexpr int LANES = $;", k.lanes());
    k.line("INLINE void finish(int batch, int m, int n, Lanes<f32, LANES> sums) const {");
    return Coordinate.of(position).withLanes();
  }

  private static String biased(NodeKernel kernel, Coordinate column) {
    return kernel.operands().size() > 2
        ? "sums[lane] + " + kernel.struct().operand(kernel.operand(2), List.of(column))
        : "sums[lane]";
  }

  /** Compiles the one best tile for fixed sizes, and for symbolic ones the best for some values. */
  private static View launch(NodeKernel kernel, Dim batch, Dim rows, Dim columns, Dim depth) {
    KernelStruct k = kernel.struct();
    k.sizeMethod("rows", rows);
    k.sizeMethod("columns", columns);

    Precision precision = kernel.precision();
    kernel.explain(
        "%s on %s cores, as the precision is %s",
        kernel.call().op() instanceof Convolution ? "implicit GEMM" : "tiled GEMM",
        precision == Precision.F32 ? "CUDA" : "tensor",
        precision);
    Map<Tile, KernelLibrary.Form> forms = new LinkedHashMap<>();
    Tiling.of(precision)
        .forEach(tiling -> forms.put(tiling.tile(precision), tiling.form(precision)));
    if (kernel.call().op() == Compression.COMPRESSED_LINEAR) {
      forms.put(GEMV, new KernelLibrary.Form(GEMV.formOf(""), "Gemv<$>"));
    }
    List<Tile> all = List.copyOf(forms.keySet());
    Set<Tile> best = new HashSet<>();
    for (Estimate usual : USUAL_SYMBOLS) {
      ToLongFunction<Dim> value =
          size -> Math.max(1, Math.min(size.fold(usual).longValue(), Integer.MAX_VALUE));
      best.add(
          new TiledMatmul(
                  "",
                  value.applyAsLong(batch),
                  value.applyAsLong(rows),
                  value.applyAsLong(columns),
                  value.applyAsLong(depth),
                  all)
              .bestTile(TiledMatmul.USUAL_MULTIPROCESSORS));
    }
    List<Tile> chosen = all.stream().filter(best::contains).toList();
    return kernel.launch(
        chosen.stream().map(forms::get).toList(),
        new GpuStep.TileGrid(batch, rows, columns, depth, chosen));
  }
}
