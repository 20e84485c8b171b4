package dev.ingot.compiler.viewer;

import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/**
 * The row of each box, found in linear time, and which edges are short enough to be routed.
 *
 * <p>A layered layout adds a hidden node wherever an edge crosses a row. A value that is read all
 * along a chain therefore costs the square of the chain's length, unless long edges are left out.
 */
final class Layers {
  private static final int MAX_HIDDEN_NODES = 10_000;

  private final int[] earliest;
  private final int[] rows;
  private final int longestRouted;

  /** Takes the boxes that each box reads, which all come before it. */
  Layers(List<List<Integer>> reads) {
    earliest = new int[reads.size()];
    for (int box = 0; box < reads.size(); box++) {
      earliest[box] = reads.get(box).stream().mapToInt(from -> earliest[from] + 1).max().orElse(0);
    }
    // Each box then sinks to just above its first reader, so that side inputs stay near their use.
    rows = new int[reads.size()];
    Arrays.fill(rows, Integer.MAX_VALUE);
    for (int box = reads.size() - 1; box >= 0; box--) {
      if (rows[box] == Integer.MAX_VALUE) {
        rows[box] = earliest[box];
      }
      for (int from : reads.get(box)) {
        rows[from] = Math.min(rows[from], rows[box] - 1);
      }
    }
    longestRouted = longestAffordable(reads);
  }

  int row(int box) {
    return rows[box];
  }

  boolean isRouted(int from, int to) {
    return crossed(from, to) <= longestRouted;
  }

  /** Picks the operand with the longest history, or the middle one of several, as the trunk. */
  int trunk(List<Integer> operands) {
    int longest = operands.stream().mapToInt(box -> earliest[box]).max().orElseThrow();
    List<Integer> tied = operands.stream().filter(box -> earliest[box] == longest).toList();
    return tied.get((tied.size() - 1) / 2);
  }

  private int crossed(int from, int to) {
    return rows[to] - rows[from] - 1;
  }

  private int longestAffordable(List<List<Integer>> reads) {
    int[] lengths =
        IntStream.range(0, reads.size())
            .flatMap(to -> reads.get(to).stream().mapToInt(from -> crossed(from, to)))
            .sorted()
            .toArray();
    int total = 0;
    for (int length : lengths) {
      total += length;
      if (total > MAX_HIDDEN_NODES) {
        return length - 1;
      }
    }
    return Integer.MAX_VALUE;
  }
}
