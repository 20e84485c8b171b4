package dev.ingot.runtime.plan;

import dev.ingot.runtime.dnnl.NativeMemory;
import dev.ingot.runtime.schedule.Operand;
import dev.ingot.runtime.schedule.Schedule;
import dev.ingot.runtime.schedule.Storage;
import dev.ingot.runtime.schedule.Temporary;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;

/** Gives each temporary of a schedule its offset in an arena, reusing the memory of dead ones. */
final class ArenaMap {
  private final Map<Temporary, Long> offsets = new HashMap<>();
  private final NavigableMap<Long, Gap> gapsByOffset = new TreeMap<>();
  private final NavigableSet<Gap> gapsBySize =
      new TreeSet<>(Comparator.comparingLong(Gap::bytes).thenComparingLong(Gap::offset));
  private long bytes;

  ArenaMap(Schedule schedule) {
    // Copying the inputs in and the outputs out count as a first and a last step.
    List<List<Temporary>> uses = new ArrayList<>();
    uses.add(owners(schedule.inputs().stream().map(Operand::storage)));
    schedule.steps().forEach(step -> uses.add(owners(step.storages().stream())));
    uses.add(owners(schedule.outputs().stream().map(Operand::storage)));
    Map<Temporary, List<Temporary>> lastUses = new HashMap<>();
    uses.forEach(use -> use.forEach(temporary -> lastUses.put(temporary, use)));
    for (List<Temporary> use : uses) {
      use.forEach(temporary -> offsets.computeIfAbsent(temporary, this::reserve));
      for (Temporary temporary : use) {
        if (lastUses.get(temporary) == use) {
          release(new Gap(offset(temporary), reservedBytes(temporary)));
        }
      }
    }
  }

  /** Returns the size of the arena. */
  long bytes() {
    return bytes;
  }

  long offset(Temporary temporary) {
    return Objects.requireNonNull(offsets.get(temporary.owner()));
  }

  private static List<Temporary> owners(Stream<Storage> storages) {
    return storages
        .filter(Temporary.class::isInstance)
        .map(storage -> ((Temporary) storage).owner())
        .distinct()
        .toList();
  }

  private static long reservedBytes(Temporary temporary) {
    return NativeMemory.aligned(Math.max(1, temporary.bytes()));
  }

  /** Takes the smallest gap that fits, or else grows the arena. */
  private long reserve(Temporary temporary) {
    long wanted = reservedBytes(temporary);
    Gap gap = gapsBySize.ceiling(new Gap(0, wanted));
    if (gap == null) {
      Map.Entry<Long, Gap> last = gapsByOffset.lastEntry();
      gap = last != null && last.getValue().end() == bytes ? last.getValue() : new Gap(bytes, 0);
    }
    remove(gap);
    if (gap.bytes() > wanted) {
      add(new Gap(gap.offset() + wanted, gap.bytes() - wanted));
    }
    bytes = Math.max(bytes, gap.offset() + wanted);
    return gap.offset();
  }

  private void release(Gap freed) {
    long start = freed.offset();
    long end = freed.end();
    Map.Entry<Long, Gap> before = gapsByOffset.lowerEntry(start);
    if (before != null && before.getValue().end() == start) {
      start = before.getKey();
      remove(before.getValue());
    }
    Gap after = gapsByOffset.get(end);
    if (after != null) {
      end = after.end();
      remove(after);
    }
    add(new Gap(start, end - start));
  }

  private void add(Gap gap) {
    gapsByOffset.put(gap.offset(), gap);
    gapsBySize.add(gap);
  }

  private void remove(Gap gap) {
    gapsByOffset.remove(gap.offset());
    gapsBySize.remove(gap);
  }

  private record Gap(long offset, long bytes) {
    long end() {
      return offset + bytes;
    }
  }
}
