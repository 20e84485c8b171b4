package dev.ingot.runtime.aot;

import dev.ingot.runtime.plan.TaskTables;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Writes the script of {@link StoredTables}. */
final class TableScript {
  private final VarintWriter out = new VarintWriter();
  private final TaskTables tables;
  private final int[] bases;
  private final long[] offsets;

  /** Where the last run with each list of bases began. */
  private final Map<List<Integer>, Integer> lastRuns = new HashMap<>();

  /** Takes tables in which the address of each JIT kernel is its number. */
  TableScript(TaskTables tables) {
    this.tables = tables;
    bases = Arrays.stream(tables.baseOfWords()).map(base -> base + 1).toArray();
    offsets = IntStream.range(0, bases.length).mapToLong(tables::word).toArray();
    for (int call : tables.callStarts().stream().toArray()) {
      bases[call] = 2 + tables.storages().size() + (int) offsets[call];
      offsets[call] = 0;
    }
  }

  /** Each call is a run, and so is whatever lies between two calls. */
  byte[] write() {
    BitSet calls = tables.callStarts();
    int start = 0;
    while (start < bases.length) {
      int call = calls.nextSetBit(start);
      int end = call == start ? start + tables.callLength(start) : call < 0 ? bases.length : call;
      writeRun(start, end - start);
      start = end;
    }
    return out.toByteArray();
  }

  private void writeRun(int start, int length) {
    Integer original =
        lastRuns.put(Arrays.stream(bases, start, start + length).boxed().toList(), start);
    out.write(length);
    out.write(original == null ? 0 : start - original);
    if (original == null) {
      for (int i = start; i < start + length; i++) {
        out.write(bases[i]);
        out.write(offsets[i]);
      }
      return;
    }
    int[] changed =
        IntStream.range(0, length)
            .filter(i -> offsets[start + i] != offsets[original + i])
            .toArray();
    out.write(changed.length);
    for (int i : changed) {
      out.write(i);
      out.write(offsets[start + i] - offsets[original + i]);
    }
  }
}
