package dev.ingot.runtime.plan;

import dev.ingot.runtime.cpu.Host;
import dev.ingot.runtime.jit.TaskDispatcher;
import dev.ingot.runtime.offheap.NativeMemory;
import dev.ingot.runtime.offheap.Span;
import dev.ingot.runtime.schedule.JitWork;
import dev.ingot.runtime.schedule.Location;
import dev.ingot.runtime.schedule.Scratch;
import dev.ingot.runtime.schedule.Storage;
import dev.ingot.runtime.schedule.Task;
import dev.ingot.runtime.thread.ThreadPool;
import dev.ingot.runtime.thread.ThreadTeam;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.function.Function;

/** Some work at its addresses: a table for each phase, as the {@link TaskDispatcher} reads it. */
final class Launch implements Runnable, AutoCloseable {
  private final JitWork work;
  private final Span scratch;
  private final long dispatcher;
  private final List<Table> tables = new ArrayList<>();

  /**
   * Binds {@code work}.
   *
   * @param scratch at least {@link #scratchBytes}, of which each thread gets an equal part
   */
  Launch(JitWork work, TilingCache cache, Span scratch, Function<Storage, Span> spans) {
    this.work = work;
    this.scratch = scratch;
    Encoder encoder = new Encoder(cache, spans);
    dispatcher =
        cache.address(work.processor().isa(), new TaskDispatcher(Host.callingConvention()));
    try {
      for (List<Task> tasks : encoder.tiling.phases()) {
        Table table = new Table(tasks);
        tables.add(table);
        table.write(tasks, encoder);
      }
    } catch (RuntimeException failure) {
      close();
      throw failure;
    }
  }

  /** Returns the scratch memory of all threads together. */
  static long scratchBytes(JitWork work) {
    return NativeMemory.aligned(work.scratchBytes()) * work.processor().threads();
  }

  /** Returns the size of its tables. */
  long bytes() {
    return tables.stream().mapToLong(table -> table.memory.span().bytes()).sum();
  }

  /** Returns what runs {@code launches} in order, calling the thread pool once for all of them. */
  static Runnable together(List<Launch> launches) {
    List<Table> all = launches.stream().flatMap(launch -> launch.tables.stream()).toList();
    return () -> launches.get(0).run(all);
  }

  @Override
  public void run() {
    run(tables);
  }

  private void run(List<Table> phases) {
    boolean alone = true;
    for (int i = 0; i < phases.size(); i++) {
      alone &= phases.get(i).queues() == 1;
    }
    if (alone) {
      ThreadPool.runAlone(dispatcher, reset(phases, 0));
    } else {
      ThreadTeam team = ThreadPool.team();
      team.run(dispatcher, reset(phases, team.threadNumberFunction()));
    }
  }

  /** Runs all tasks on the calling thread, and lets the thread pool sleep. */
  void runAlone() {
    ThreadPool.runAlone(dispatcher, reset(tables, 0));
  }

  /** Refills and links the tables of {@code phases}, and returns the address of the first. */
  private static long reset(List<Table> phases, long threadNumberFunction) {
    long next = 0;
    for (int i = phases.size() - 1; i >= 0; i--) {
      next = phases.get(i).reset(next, threadNumberFunction);
    }
    return next;
  }

  @Override
  public void close() {
    tables.forEach(table -> table.memory.close());
  }

  private static int words(Task task, Task.JitCall call) {
    int arguments = 1 + call.addresses().size();
    return TaskDispatcher.CALL_HEADER_WORDS
        + (task.repeats() > 1 ? 2 : 1) * arguments
        + call.sizes().rank();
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

  /** Writes calls at their addresses. It is dropped with the tasks, once the tables are written. */
  private final class Encoder {
    private final TilingCache cache;
    private final TilingCache.Tiling tiling;
    private final Function<Storage, Span> spans;

    /** Constants are deep records, which would be slow to hash for each argument. */
    private final IdentityHashMap<Storage, Span> known = new IdentityHashMap<>();

    Encoder(TilingCache cache, Function<Storage, Span> spans) {
      this.cache = cache;
      this.tiling = cache.tile(work);
      this.spans = spans;
    }

    void encode(Task task, ByteBuffer out) {
      for (Task.JitCall call : task.calls()) {
        List<Location> addresses = call.addresses();
        long inScratch = 0;
        for (int i = 0; i < addresses.size(); i++) {
          inScratch |= addresses.get(i).storage() instanceof Scratch ? 2L << i : 0;
        }
        out.putLong(cache.address(work.processor().isa(), call.jitKernel()));
        out.putLong(1L + addresses.size()).putLong(inScratch);
        out.putLong((long) words(task, call) * Long.BYTES);
        out.putLong(call.count());
        for (Location location : addresses) {
          out.putLong(address(location));
        }
        for (int i = 0; i < call.sizes().rank(); i++) {
          out.putLong(call.sizes().get(i));
        }
        if (task.repeats() > 1) {
          // The count is the same in all tasks.
          out.putLong(0);
          for (Location location : addresses) {
            out.putLong(location.stride());
          }
        }
      }
      out.putLong(0);
    }

    private long address(Location location) {
      Storage storage = location.storage();
      if (storage == null) {
        return 0;
      }
      Span span =
          storage instanceof Scratch ? scratch : known.computeIfAbsent(tiling.own(storage), spans);
      return span.address() + location.offset();
    }
  }

  private final class Table {
    private final NativeMemory memory;
    private final ByteBuffer words;

    /** The number of each queue's first task, and at last the number of all tasks. */
    private final long[] bounds;

    Table(List<Task> tasks) {
      long count = 0;
      for (Task task : tasks) {
        count += task.repeats();
      }
      int queues = count > 1 ? work.processor().threads() : 1;
      bounds = new long[queues + 1];
      for (int q = 0; q <= queues; q++) {
        bounds[q] = (q * count + queues - 1) / queues;
      }
      int bytes = Math.toIntExact(series(tasks.size()) + words(tasks) * Long.BYTES);
      memory = new NativeMemory(bytes);
      words = memory.span().buffer(0, bytes);
    }

    void write(List<Task> tasks, Encoder encoder) {
      words.putLong(TaskDispatcher.QUEUES, queues());
      words.putLong(TaskDispatcher.SCRATCH_STRIDE, scratch.bytes() / work.processor().threads());
      words.putLong(
          TaskDispatcher.FLOAT_MODE, work.processor().isa().floatMode(work.flushesSubnormals()));
      words.putLong(TaskDispatcher.YIELD, ThreadPool.yieldFunction());
      words.putLong(TaskDispatcher.SLEEP, ThreadPool.sleepFunction());
      for (int q = 0; q < queues(); q++) {
        words.putLong(queue(q) + TaskDispatcher.END, bounds[q + 1]);
      }

      long base = memory.span().address();
      words.position(series(tasks.size()));
      long start = 0;
      int nextQueue = 0;
      for (int i = 0; i < tasks.size(); i++) {
        long end = start + tasks.get(i).repeats();
        words.putLong(series(i) + TaskDispatcher.SERIES_START, start);
        words.putLong(series(i) + TaskDispatcher.SERIES_END, end);
        words.putLong(series(i) + TaskDispatcher.SERIES_CALLS, base + words.position());
        encoder.encode(tasks.get(i), words);
        while (nextQueue < queues() && bounds[nextQueue] < end) {
          words.putLong(queue(nextQueue++) + TaskDispatcher.FIRST_SERIES, base + series(i));
        }
        start = end;
      }
    }

    int queues() {
      return bounds.length - 1;
    }

    /** Fills the queues again, puts this phase before another or none, and returns its address. */
    long reset(long nextPhase, long threadNumberFunction) {
      for (int q = 0; q < queues(); q++) {
        words.putLong(queue(q) + TaskDispatcher.NEXT, bounds[q]);
      }
      words.putLong(TaskDispatcher.UNFINISHED, bounds[queues()]);
      words.putLong(TaskDispatcher.THREAD_NUMBER, threadNumberFunction);
      words.putLong(TaskDispatcher.NEXT_PHASE, nextPhase);
      return memory.span().address();
    }

    private int series(int number) {
      return queue(queues()) + number * TaskDispatcher.SERIES_BYTES;
    }

    private static int queue(int number) {
      return (1 + number) * TaskDispatcher.LINE_BYTES;
    }
  }
}
