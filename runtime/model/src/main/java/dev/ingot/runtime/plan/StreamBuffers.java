package dev.ingot.runtime.plan;

import dev.ingot.runtime.disk.Prefetcher;
import dev.ingot.runtime.disk.ScratchFile;
import dev.ingot.runtime.log.Log;
import dev.ingot.runtime.offheap.PageMemory;
import dev.ingot.runtime.offheap.Span;
import dev.ingot.runtime.offload.ParameterOffload;
import dev.ingot.runtime.schedule.Constant;
import dev.ingot.runtime.schedule.Delivery;
import dev.ingot.runtime.schedule.Step;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * The buffers through which one stream's plans get their constants from disk. There are only as
 * many, and they are only as large, as the plans have needed so far.
 */
final class StreamBuffers implements AutoCloseable {

  private final DiskConstants disk;
  private final ParameterOffload settings;
  private final Prefetcher prefetcher;
  private final List<PageMemory> buffers = new ArrayList<>();

  /** Plans share equal fills, so that what was fetched for one shape serves a call of another. */
  private final Map<Fill, Runnable> fills = new HashMap<>();

  /** Counts how often a buffer has moved. */
  private int generation;

  private boolean pinningRefused;

  private record Fill(PageMemory buffer, Delivery delivery) {}

  StreamBuffers(DiskConstants disk) {
    this.disk = disk;
    this.settings = disk.settings();
    this.prefetcher = new Prefetcher(settings.bufferCount());
  }

  /**
   * Makes room for the syncs among {@code steps}, and writes their constants if that is not done.
   *
   * @param assembly where constants are put together that no buffer holds
   */
  BufferRoute route(List<Step> steps, Span assembly) {
    List<Delivery> deliveries =
        steps.stream()
            .filter(Step.Sync.class::isInstance)
            .map(step -> ((Step.Sync) step).delivery())
            .toList();
    long[] needs = new long[Math.min(settings.bufferCount(), deliveries.size())];
    for (int i = 0; i < deliveries.size(); i++) {
      needs[i % needs.length] = Math.max(needs[i % needs.length], deliveries.get(i).pagedBytes());
    }
    for (int i = 0; i < needs.length; i++) {
      makeRoom(i, needs[i]);
    }
    Runnable[] all = new Runnable[deliveries.size()];
    for (int i = 0; i < all.length; i++) {
      all[i] = fills.computeIfAbsent(new Fill(buffer(i), deliveries.get(i)), this::reading);
    }
    return new BufferRoute(all, assembly);
  }

  @Override
  public void close() {
    prefetcher.close();
    buffers.forEach(PageMemory::close);
  }

  private PageMemory buffer(int fill) {
    return buffers.get(fill % settings.bufferCount());
  }

  private void makeRoom(int index, long bytes) {
    if (index == buffers.size()) {
      buffers.add(allocate(bytes));
    } else if (buffers.get(index).span().bytes() < bytes) {
      prefetcher.halt();
      fills.clear();
      generation++;
      buffers.set(index, allocate(bytes)).close();
    }
  }

  private PageMemory allocate(long bytes) {
    PageMemory memory = new PageMemory(bytes);
    if (settings.pinMemory() && !memory.pin() && !pinningRefused) {
      pinningRefused = true;
      Log.get()
          .log(
              System.Logger.Level.WARNING,
              "pin_memory: the system does not lock a buffer of %d bytes, so it may be swapped; raise ulimit -l"
                  .formatted(bytes));
    }
    return memory;
  }

  private Runnable reading(Fill fill) {
    List<Delivery.Piece> parts = fill.delivery().parts();
    List<ScratchFile.Region> regions =
        parts.stream().map(part -> disk.region(part.constant())).toList();
    return () -> {
      long at = 0;
      for (int i = 0; i < parts.size(); i++) {
        Delivery.Piece part = parts.get(i);
        regions.get(i).read(part.offset(), fill.buffer(), at, part.bytes());
        at += part.pagedBytes();
      }
    };
  }

  /** Where one binding's constants lie in the buffers. Its syncs are bound in their order. */
  final class BufferRoute {
    private final int madeIn = generation;
    private final Runnable[] all;
    private final Span assembly;

    /** Where the syncs that are bound so far have put each constant last. */
    private final Map<Constant, Span> places = new HashMap<>();

    private int bound;

    private BufferRoute(Runnable[] all, Span assembly) {
      this.all = all;
      this.assembly = assembly;
    }

    /** Tells whether the buffers still are where they were. */
    boolean isValid() {
      return madeIn == generation;
    }

    boolean carries(Constant constant) {
      return disk.holds(constant);
    }

    /** Returns where a constant is for the steps after the sync that was bound last. */
    Span place(Constant constant) {
      return Objects.requireNonNull(places.get(constant), "a step reads what it does not list");
    }

    Runnable bind(Step.Sync sync) {
      int number = bound++;
      Span buffer = buffer(number).span();
      if (sync.assembledAt().isEmpty()) {
        long at = 0;
        for (Delivery.Piece part : sync.delivery().parts()) {
          places.put(part.constant(), buffer.slice(at, part.bytes()));
          at += part.pagedBytes();
        }
        return () -> prefetcher.advanceTo(number);
      }
      Delivery.Piece part = sync.delivery().parts().get(0);
      Span whole = assembly.slice(sync.assembledAt().getAsLong(), part.constant().bytes());
      places.put(part.constant(), whole);
      Runnable copy = buffer.copier(whole.slice(part.offset(), part.bytes()));
      return () -> {
        prefetcher.advanceTo(number);
        copy.run();
      };
    }

    void begin() {
      prefetcher.begin(all);
    }

    void end() {
      prefetcher.end();
    }
  }
}
