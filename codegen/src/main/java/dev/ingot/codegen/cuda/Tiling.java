package dev.ingot.codegen.cuda;

import dev.ingot.runtime.gpu.Tile;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Precision;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * One way to cut a matmul into blocks and warps, which is a set of arguments for the skeleton of
 * {@code matmul.cuh}.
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
  /** What a thread copies at once: a {@code Chunk} of {@code warp_tiles.cuh}. */
  private static final int CHUNK_BYTES = 16;

  private static final List<Tiling> IN_F32 =
      List.of(
          new Tiling(128, 64, 32, 64, 16, 3, 3, 160),
          new Tiling(64, 64, 32, 32, 16, 3, 4, 140),
          new Tiling(128, 32, 32, 32, 16, 3, 3, 130),
          new Tiling(32, 32, 16, 16, 32, 4, 4, 80));

  private static final List<Tiling> IN_TF32 =
      List.of(
          new Tiling(128, 128, 64, 64, 32, 3, 2, 650),
          new Tiling(128, 64, 64, 32, 32, 3, 3, 520),
          new Tiling(64, 64, 32, 32, 32, 3, 4, 400),
          new Tiling(128, 32, 32, 32, 16, 3, 3, 330),
          new Tiling(32, 32, 16, 16, 32, 4, 4, 200));

  private static final List<Tiling> IN_F16 =
      List.of(
          new Tiling(128, 128, 64, 64, 64, 3, 2, 1300),
          new Tiling(128, 64, 64, 32, 64, 3, 3, 1040),
          new Tiling(64, 64, 32, 32, 64, 3, 4, 800),
          new Tiling(128, 32, 32, 32, 32, 3, 3, 660),
          new Tiling(32, 32, 16, 16, 64, 4, 4, 400));

  static List<Tiling> of(Precision precision) {
    return precision == Precision.F16 ? IN_F16 : precision == Precision.TF32 ? IN_TF32 : IN_F32;
  }

  /** Returns how many steps of a sum one chunk holds. */
  static int stepsPerChunk(Precision precision) {
    return CHUNK_BYTES / factorType(precision).bytes();
  }

  /** Returns the type in which memory holds a matmul's factors. */
  static ElementType factorType(Precision precision) {
    return precision == Precision.F16 ? ElementType.F16 : ElementType.F32;
  }

  Tile tile(Precision precision) {
    int slices = stages * (rows + columns) * depth * factorType(precision).bytes();
    int sums = rows * (columns + 8) * Float.BYTES;
    int threads = 32 * (rows / warpRows) * (columns / warpColumns);
    return new Tile(rows, columns, depth, threads, Math.max(slices, sums), rate);
  }

  KernelLibrary.Form form(Precision precision) {
    String warp = precision.name() + "<" + warpRows + ", " + warpColumns + ">";
    String block =
        Stream.of(rows, columns, depth, stages, blocks)
            .map(String::valueOf)
            .collect(Collectors.joining(", "));
    return new KernelLibrary.Form(
        tile(precision).formOf(""), "Matmul<$, " + warp + ", " + block + ">");
  }
}
