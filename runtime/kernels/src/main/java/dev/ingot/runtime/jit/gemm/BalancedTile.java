package dev.ingot.runtime.jit.gemm;

import dev.ingot.runtime.isa.Isa;
import dev.ingot.runtime.jit.TaskDispatcher;

/**
 * The memory in which {@link BalanceRows} hands so many rows over to {@link PairedGemmKernel}. A
 * header has a few words for each row. Then come the rows by turns, a cache line of each, so that
 * the multiplication reads one stream.
 */
public record BalancedTile(int rows) {
  /** The channels in a line. A depth is a multiple of this. */
  public static final int LINE = TaskDispatcher.LINE_BYTES / Float.BYTES;

  /** In a row's header: minus its surplus, for even vectors of columns and then for odd ones. */
  static final int MINUS_SURPLUS = 0;

  /** In a row's header: the factor that undoes its scaling, or zero if it is unfit for pairs. */
  static final int FACTOR = 8;

  /** In a row's header: the integer 1 if it is unfit, and else 0. */
  static final int UNFIT = 12;

  static final int ROW_HEADER_BYTES = 16;

  private static final int MAX_ROWS = 8;

  /**
   * Returns the largest tile for panels of so many columns. Beside its sums, the registers hold two
   * rows of weights and a pair of inputs, and a pair of factors if the inputs are needed again.
   */
  public static BalancedTile forPanels(Isa isa, int columns) {
    int vectors = (int) isa.vectors(columns);
    return new BalancedTile(
        Math.min(MAX_ROWS, (isa.registers() - (vectors > 2 ? 4 : 2)) / vectors - 2));
  }

  /** Returns the offset of the line that begins at {@code channel}, or at the depth its size. */
  public long bytesBefore(long channel) {
    return MAX_ROWS * ROW_HEADER_BYTES + channel * rows * Float.BYTES;
  }
}
