package dev.ingot.runtime.gpu;

import dev.ingot.runtime.program.UsedByGeneratedCode;
import org.jetbrains.annotations.ApiStatus;

/**
 * The share of a matmul that one block computes.
 *
 * @param depth how many steps of the sum it takes at a time
 * @param rate the multiply-adds per nanosecond of a multiprocessor that is kept busy with it
 */
@UsedByGeneratedCode
public record Tile(int rows, int columns, int depth, int threads, int sharedBytes, int rate) {
  /** Returns the name of the form of {@code kernel} that has this tile. */
  @ApiStatus.Internal
  public String formOf(String kernel) {
    return kernel + "_" + rows + "x" + columns;
  }
}
