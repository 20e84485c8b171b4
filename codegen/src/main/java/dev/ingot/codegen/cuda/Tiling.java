package dev.ingot.codegen.cuda;

import dev.ingot.runtime.gpu.Tile;
import dev.ingot.tensor.Precision;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * One way to cut a product into blocks and warps, which is a set of arguments for the skeleton of
 * {@code product.cuh}.
 *
 * @param stages how many slices of the sum shared memory holds
 * @param blocks how many blocks must fit a multiprocessor, which bounds their registers
 * @param rate see {@link Tile}. These are estimates for an H100, and are not measured.
 */
record Tiling(
    int rows,
    int columns,
    int warpRows,
    int warpColumns,
    int depth,
    int stages,
    int blocks,
    int rate) {
  private static final int PANEL = 16;

  private static final List<Tiling> ON_CUDA_CORES =
      List.of(
          new Tiling(128, 64, 32, 64, 16, 3, 3, 160),
          new Tiling(64, 64, 32, 32, 16, 3, 4, 140),
          new Tiling(128, 32, 32, 32, 16, 3, 4, 130),
          new Tiling(32, 32, 16, 16, 32, 4, 4, 80));

  private static final List<Tiling> ON_TENSOR_CORES =
      List.of(
          new Tiling(128, 128, 64, 64, 32, 3, 2, 650),
          new Tiling(128, 64, 64, 32, 32, 3, 3, 520),
          new Tiling(64, 64, 32, 32, 32, 3, 4, 400),
          new Tiling(128, 32, 32, 32, 16, 3, 4, 330),
          new Tiling(32, 32, 16, 16, 32, 4, 4, 200));

  static List<Tiling> of(Precision precision) {
    return precision == Precision.F32 ? ON_CUDA_CORES : ON_TENSOR_CORES;
  }

  Tile tile(Precision precision) {
    int pitch = precision == Precision.F32 ? PANEL + 4 : PANEL;
    int slices = stages * depth / PANEL * ((rows + columns) * pitch + PANEL);
    int floats = Math.max(slices, rows * (columns + 8));
    int threads = 32 * (rows / warpRows) * (columns / warpColumns);
    return new Tile(rows, columns, depth, threads, floats * Float.BYTES, rate);
  }

  KernelLibrary.Form form(Precision precision) {
    String warp = precision.name() + "<" + warpRows + ", " + warpColumns + ">";
    String block =
        Stream.of(rows, columns, depth, stages, blocks)
            .map(String::valueOf)
            .collect(Collectors.joining(", "));
    return new KernelLibrary.Form(
        tile(precision).formOf(""), "Product<$, " + warp + ", " + block + ">");
  }
}
