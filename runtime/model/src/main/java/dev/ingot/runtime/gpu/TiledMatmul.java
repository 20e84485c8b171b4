package dev.ingot.runtime.gpu;

import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;

/**
 * A batch of matmuls, and the tiles for which its kernel is compiled. Large tiles load less for
 * each sum, but a small matmul needs small tiles, or sums cut into parts, to fill a GPU.
 */
public record TiledMatmul(
    String kernel, long batch, long rows, long columns, long depth, List<Tile> tiles)
    implements Work {
  /** A matmul of more tiles than this fills any GPU, and is never cut into parts. */
  public static final int MAX_SHARED_TILES = 1024;

  /** Tiles are compiled for a GPU of this size, and plans are made for one where there is none. */
  public static final int USUAL_MULTIPROCESSORS = 128;

  /** A GEMV reads all weights again for each row. */
  private static final int MAX_GEMV_ROWS = 8;

  private static final int[] PARTS = {2, 3, 4, 6, 8, 12, 16};

  @Override
  public Grid on(int multiprocessors) {
    Tile tile = bestTile(multiprocessors);
    int parts = bestParts(tile, multiprocessors);
    long scratch =
        parts == 1 ? 0 : count(tile) * parts * tile.rows() * tile.columns() * Float.BYTES;
    return new Grid(
        tile.formOf(kernel), count(tile), parts, tile.threads(), tile.sharedBytes(), scratch);
  }

  /** Returns the tile that is expected to finish first. */
  public Tile bestTile(int multiprocessors) {
    Tile best = tiles.get(0);
    double least = Double.MAX_VALUE;
    for (Tile tile : tiles) {
      double nanos =
          isGemv(tile) && rows > MAX_GEMV_ROWS
              ? Double.MAX_VALUE
              : nanos(tile, bestParts(tile, multiprocessors), multiprocessors);
      if (nanos < least) {
        best = tile;
        least = nanos;
      }
    }
    return best;
  }

  /** Says which tile {@link #on} takes and why. */
  public String explain(int multiprocessors) {
    Tile best = bestTile(multiprocessors);
    int parts = bestParts(best, multiprocessors);
    return String.format(
        Locale.ROOT,
        "%dx%d gives %d block%s for %s%dx%d results; on %d multiprocessors it is estimated fastest%s%s",
        best.rows(),
        best.columns(),
        count(best),
        count(best) == 1 ? "" : "s",
        batch == 1 ? "" : batch + " times ",
        rows,
        columns,
        multiprocessors,
        tiles.size() == 1
            ? ""
            : tiles.stream()
                .map(tile -> tile.rows() + "x" + tile.columns())
                .collect(Collectors.joining(", ", " of the compiled ", "")),
        parts == 1 ? "" : "; split-K cuts each sum of " + depth + " in " + parts + " to fill them");
  }

  @Override
  public long operations() {
    return 2 * batch * rows * columns * depth;
  }

  /** A GEMV needs no split-K, as the threads of a warp share each sum already. */
  private static boolean isGemv(Tile tile) {
    return tile.rows() == 1;
  }

  private int bestParts(Tile tile, int multiprocessors) {
    if (isGemv(tile) || count(tile) > MAX_SHARED_TILES) {
      return 1;
    }
    int best = 1;
    for (int parts : PARTS) {
      if (depth >= 64L * parts
          && nanos(tile, parts, multiprocessors) < nanos(tile, best, multiprocessors)) {
        best = parts;
      }
    }
    return best;
  }

  /** Estimates the time of the busiest multiprocessor. */
  private double nanos(Tile tile, int parts, int multiprocessors) {
    double blocks = ceiling(count(tile) * parts, multiprocessors);
    double steps = ceiling(ceiling(depth, tile.depth()), parts) * tile.depth();
    double area = (double) tile.rows() * tile.columns();
    double warps = blocks * tile.threads() / 32;
    double multiplying = blocks * area * (steps + 32) / tile.rate() * (1 + 4 / warps);
    return multiplying + (parts == 1 ? 0 : 1500 + parts * area / 20);
  }

  private long count(Tile tile) {
    return batch * ceiling(rows, tile.rows()) * ceiling(columns, tile.columns());
  }

  private static long ceiling(long dividend, long divisor) {
    return (dividend + divisor - 1) / divisor;
  }
}
