package dev.ingot.runtime.plan;

import dev.ingot.runtime.jit.TaskDispatcher;
import dev.ingot.runtime.offheap.NativeMemory;
import dev.ingot.runtime.offheap.Span;
import dev.ingot.runtime.schedule.JitWork;
import dev.ingot.runtime.schedule.Scratch;
import dev.ingot.runtime.schedule.Storage;
import dev.ingot.runtime.thread.ThreadPool;
import dev.ingot.runtime.thread.ThreadTeam;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/** A step of JIT kernels that is ready to run: its {@link TaskTables} in native memory. */
final class JitLaunch implements Runnable {
  private final int threads;
  private final long dispatcher;
  private final long address;
  private final ByteBuffer words;
  private final List<PhaseTable> tables = new ArrayList<>(1);

  /**
   * Binds the tasks of some work.
   *
   * @param scratch at least {@link #scratchBytes}, of which each thread gets an equal part
   */
  JitLaunch(
      TilingCache.TiledTasks tiling,
      Span scratch,
      Function<Storage, Span> spans,
      TableMemory memory) {
    threads = tiling.threads();
    dispatcher = tiling.dispatcher();
    long[] addresses = new long[1 + tiling.storages().size()];
    for (int i = 1; i < addresses.length; i++) {
      Storage storage = tiling.storages().get(i - 1);
      addresses[i] = (storage instanceof Scratch ? scratch : spans.apply(storage)).address();
    }
    TableMemory.Piece piece = memory.take(tiling.tables().bytes());
    words = piece.words();
    address = piece.address();
    addresses[0] = address;
    tiling.tables().relocate(words, addresses);
    for (TaskTables.PhaseBounds phase : tiling.tables().phases()) {
      tables.add(new PhaseTable(phase));
    }
    resizeScratch(scratch.bytes());
  }

  /** Returns the scratch memory of all threads together. */
  static long scratchBytes(JitWork work) {
    return NativeMemory.aligned(work.scratchBytes()) * work.processor().threads();
  }

  /** Shares out scratch memory of another size, which starts where it did. */
  void resizeScratch(long bytes) {
    for (PhaseTable table : tables) {
      words.putLong(table.phase.offset() + TaskDispatcher.SCRATCH_STRIDE, bytes / threads);
    }
  }

  /** Returns what runs {@code launches} in order, calling the thread pool once for all of them. */
  static Runnable together(List<JitLaunch> launches) {
    List<PhaseTable> all = new ArrayList<>(launches.size());
    for (JitLaunch launch : launches) {
      for (PhaseTable table : launch.tables) {
        all.add(table);
      }
    }
    JitLaunch first = launches.get(0);
    return () -> first.run(all);
  }

  @Override
  public void run() {
    run(tables);
  }

  private void run(List<PhaseTable> phases) {
    boolean alone = true;
    for (int i = 0; i < phases.size(); i++) {
      alone &= phases.get(i).phase.queues() == 1;
    }
    if (alone) {
      ThreadPool.runAlone(dispatcher, reset(phases, 0));
    } else {
      ThreadTeam team = ThreadPool.team();
      team.run(dispatcher, reset(phases, team.threadNumberFunction()));
    }
  }

  /**
   * Binds and runs work that is needed only once, such as packing a weight.
   *
   * @param alone whether the calling thread runs all tasks, and lets the thread pool sleep
   */
  static void runOnce(
      JitWork work, JitCodeCache jitKernels, Function<Storage, Span> spans, boolean alone) {
    try (NativeMemory scratch = new NativeMemory(scratchBytes(work));
        TableMemory memory = new TableMemory()) {
      JitLaunch launch =
          new JitLaunch(new TilingCache(jitKernels).tile(work), scratch.span(), spans, memory);
      if (alone) {
        ThreadPool.runAlone(launch.dispatcher, reset(launch.tables, 0));
      } else {
        launch.run();
      }
    }
  }

  /** Refills and links the tables of {@code phases}, and returns the address of the first. */
  private static long reset(List<PhaseTable> phases, long threadNumberFunction) {
    long next = 0;
    for (int i = phases.size() - 1; i >= 0; i--) {
      next = phases.get(i).reset(next, threadNumberFunction);
    }
    return next;
  }

  private final class PhaseTable {
    private final TaskTables.PhaseBounds phase;

    PhaseTable(TaskTables.PhaseBounds phase) {
      this.phase = phase;
      words.putLong(phase.offset() + TaskDispatcher.YIELD, ThreadPool.yieldFunction());
      words.putLong(phase.offset() + TaskDispatcher.SLEEP, ThreadPool.sleepFunction());
    }

    /** Fills the queues again, puts this phase before another or none, and returns its address. */
    long reset(long nextPhase, long threadNumberFunction) {
      long[] bounds = phase.bounds();
      for (int q = 0; q < phase.queues(); q++) {
        words.putLong(phase.queue(q) + TaskDispatcher.NEXT, bounds[q]);
      }
      words.putLong(phase.offset() + TaskDispatcher.UNFINISHED, bounds[phase.queues()]);
      words.putLong(phase.offset() + TaskDispatcher.THREAD_NUMBER, threadNumberFunction);
      words.putLong(phase.offset() + TaskDispatcher.NEXT_PHASE, nextPhase);
      return address + phase.offset();
    }
  }
}
