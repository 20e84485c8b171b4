package dev.ingot.runtime.plan;

import dev.ingot.runtime.jit.JitKernel;
import dev.ingot.runtime.jit.TaskDispatcher;
import dev.ingot.runtime.offheap.NativeMemory;
import dev.ingot.runtime.schedule.JitWork;
import dev.ingot.runtime.schedule.Location;
import dev.ingot.runtime.schedule.Scratch;
import dev.ingot.runtime.schedule.Storage;
import dev.ingot.runtime.schedule.Task;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.function.ToLongFunction;

/**
 * The tasks of some work as the {@link TaskDispatcher} reads them, a table for each phase. Like an
 * object file it lists its relocations, so it is encoded once for all steps that differ only in
 * their memory.
 */
public final class TaskTables implements Relocatable {
  /** The base of the addresses that point into the tables themselves. */
  private static final int SELF = 0;

  private final List<PhaseBounds> phases = new ArrayList<>();

  /** What the bases after {@link #SELF} stand for. */
  private final List<Storage> storages = new ArrayList<>();

  private final long[] words;
  private final BitSet callStarts = new BitSet();
  private int next;

  /** Pairs of a word's index and the number of the base that is added to it. */
  private int[] relocations = new int[64];

  private int relocationsEnd;

  /** The addresses that are in the words now. */
  private long[] bases;

  /**
   * The table that starts {@code offset} bytes in.
   *
   * @param bounds the number of each queue's first task, and at last the number of all tasks
   */
  @SuppressWarnings("ArrayRecordComponent") // Nothing compares these.
  public record PhaseBounds(int offset, long[] bounds) {
    int queues() {
      return bounds.length - 1;
    }

    int queue(int number) {
      return offset + (1 + number) * TaskDispatcher.LINE_BYTES;
    }

    private int series(int number) {
      return queue(queues()) + number * TaskDispatcher.SERIES_BYTES;
    }
  }

  /** Tiles {@code work}, and asks {@code code} where each of its JIT kernels begins. */
  public TaskTables(JitWork work, ToLongFunction<JitKernel> code) {
    List<List<Task>> tasks = work.phases();
    long bytes = 0;
    for (List<Task> some : tasks) {
      PhaseBounds phase =
          new PhaseBounds(Math.toIntExact(bytes), bounds(some, work.processor().threads()));
      phases.add(phase);
      bytes = NativeMemory.aligned(phase.series(some.size()) + words(some) * Long.BYTES);
    }
    words = new long[Math.toIntExact(bytes) / Long.BYTES];
    for (int i = 0; i < tasks.size(); i++) {
      writeHeader(phases.get(i), work);
      writeTasks(phases.get(i), tasks.get(i), code);
    }
    bases = new long[1 + storages.size()];
  }

  @Override
  public List<PhaseBounds> phases() {
    return phases;
  }

  @Override
  public List<Storage> storages() {
    return storages;
  }

  @Override
  public int bytes() {
    return words.length * Long.BYTES;
  }

  @Override
  public void relocate(ByteBuffer target, long[] addresses) {
    for (int i = 0; i < relocationsEnd; i += 2) {
      int base = relocations[i + 1];
      words[relocations[i]] += addresses[base] - bases[base];
    }
    bases = addresses;
    target.asLongBuffer().put(words);
  }

  /** Returns a word of tables that have not been relocated. */
  public long word(int index) {
    return words[index];
  }

  /** Returns for each word which of {@link #relocate}'s addresses is added to it, or else -1. */
  public int[] baseOfWords() {
    int[] all = new int[words.length];
    Arrays.fill(all, -1);
    for (int i = 0; i < relocationsEnd; i += 2) {
      all[relocations[i]] = relocations[i + 1];
    }
    return all;
  }

  /** Returns the words at which calls begin, each with the address of its JIT kernel. */
  public BitSet callStarts() {
    return callStarts;
  }

  /** Returns the number of words of the call that begins at {@code start}. */
  public int callLength(int start) {
    return (int) (words[start + TaskDispatcher.CALL_HEADER_WORDS - 1] / Long.BYTES);
  }

  private static long[] bounds(List<Task> tasks, int threads) {
    long count = 0;
    for (Task task : tasks) {
      count += task.repeats();
    }
    int queues = count > 1 ? threads : 1;
    long[] bounds = new long[queues + 1];
    for (int q = 0; q <= queues; q++) {
      bounds[q] = (q * count + queues - 1) / queues;
    }
    return bounds;
  }

  private static long words(List<Task> tasks) {
    long words = tasks.size();
    for (Task task : tasks) {
      for (Task.JitCall call : task.calls()) {
        words += words(task, call);
      }
    }
    return words;
  }

  private static int words(Task task, Task.JitCall call) {
    int arguments = 1 + call.addresses().size();
    return TaskDispatcher.CALL_HEADER_WORDS
        + (task.repeats() > 1 ? 2 : 1) * arguments
        + call.sizes().rank();
  }

  private void writeHeader(PhaseBounds phase, JitWork work) {
    int header = phase.offset();
    set(header + TaskDispatcher.QUEUES, phase.queues());
    set(
        header + TaskDispatcher.FLOAT_MODE,
        work.processor().isa().floatMode(work.flushesSubnormals()));
    for (int q = 0; q < phase.queues(); q++) {
      set(phase.queue(q) + TaskDispatcher.END, phase.bounds()[q + 1]);
    }
  }

  private void writeTasks(PhaseBounds phase, List<Task> tasks, ToLongFunction<JitKernel> code) {
    next = phase.series(tasks.size()) / Long.BYTES;
    long start = 0;
    int queue = 0;
    for (int i = 0; i < tasks.size(); i++) {
      Task task = tasks.get(i);
      long end = start + task.repeats();
      int series = phase.series(i);
      set(series + TaskDispatcher.SERIES_START, start);
      set(series + TaskDispatcher.SERIES_END, end);
      point(series + TaskDispatcher.SERIES_CALLS, next * Long.BYTES);
      for (Task.JitCall call : task.calls()) {
        writeCall(task, call, code.applyAsLong(call.jitKernel()));
      }
      words[next++] = 0;
      while (queue < phase.queues() && phase.bounds()[queue] < end) {
        point(phase.queue(queue++) + TaskDispatcher.FIRST_SERIES, series);
      }
      start = end;
    }
  }

  private void writeCall(Task task, Task.JitCall call, long kernel) {
    List<Location> addresses = call.addresses();
    int count = addresses.size();
    callStarts.set(next);
    words[next++] = kernel;
    words[next++] = 1L + count;
    int inScratch = next++;
    words[next++] = (long) words(task, call) * Long.BYTES;
    words[next++] = call.count();
    for (int i = 0; i < count; i++) {
      Location location = addresses.get(i);
      Storage storage = location.storage();
      if (storage != null) {
        words[inScratch] |= storage instanceof Scratch ? 2L << i : 0;
        words[next] = location.offset();
        addRelocation(next, base(storage));
      }
      next++;
    }
    for (int i = 0; i < call.sizes().rank(); i++) {
      words[next++] = call.sizes().get(i);
    }
    if (task.repeats() > 1) {
      // The count is the same in all tasks.
      words[next++] = 0;
      for (int i = 0; i < count; i++) {
        words[next++] = addresses.get(i).stride();
      }
    }
  }

  private void set(int offset, long value) {
    words[offset / Long.BYTES] = value;
  }

  private void point(int offset, int target) {
    set(offset, target);
    addRelocation(offset / Long.BYTES, SELF);
  }

  private void addRelocation(int word, int base) {
    if (relocationsEnd == relocations.length) {
      relocations = Arrays.copyOf(relocations, 2 * relocationsEnd);
    }
    relocations[relocationsEnd++] = word;
    relocations[relocationsEnd++] = base;
  }

  @SuppressWarnings("ReferenceEquality") // Constants are deep records, which are slow to compare.
  private int base(Storage storage) {
    for (int i = 0; i < storages.size(); i++) {
      if (storages.get(i) == storage) {
        return 1 + i;
      }
    }
    storages.add(storage);
    return storages.size();
  }
}
