package dev.ingot.runtime.plan;

import dev.ingot.runtime.offheap.NativeMemory;
import dev.ingot.runtime.offheap.PageMemory;
import dev.ingot.runtime.offheap.Span;
import dev.ingot.runtime.schedule.Constant;
import dev.ingot.runtime.schedule.JitWork;
import dev.ingot.runtime.schedule.Storage;
import dev.ingot.runtime.thread.Fork;
import dev.ingot.runtime.weights.Weights;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Consumer;

/**
 * Reads and packs many weights at once, on several threads. Most of the time would otherwise go to
 * page faults, so each thread reads all that it packs through one staging buffer.
 */
final class WeightLoader {
  /** A larger weight is staged in parts, or else packed by the whole thread pool. */
  private static final long MAX_STAGED_BYTES = 16 << 20;

  private static final long PART_BYTES = 4 << 20;

  /** Plain weights are read in pieces of this size, and a thread is started for each such share. */
  private static final long SHARE_BYTES = 2 << 20;

  /** More threads than this would only wait for memory. */
  private static final int MAX_THREADS = 4;

  private final Weights weights;
  private final int threads;
  private final Map<Storage, JitWork> packings = new HashMap<>();

  /** Takes the {@code packings} that are tiled already, and tiles any other when it is needed. */
  WeightLoader(Weights weights, int threads, List<JitWork> packings) {
    this.weights = weights;
    this.threads = Math.min(threads, MAX_THREADS);
    for (JitWork work : packings) {
      this.packings.put(work.result().storage(), work);
    }
  }

  /** Tells whether {@link #load} makes this constant. */
  static boolean takes(Constant constant) {
    return constant instanceof Constant.Stored
        || (constant instanceof Constant.Packed packed
            && packed.source().storage() instanceof Constant.Stored
            && (fitsStaging(packed) || packed.parts(PART_BYTES).size() > 1));
  }

  private static boolean fitsStaging(Constant.Packed packed) {
    return packed.source().storage().bytes() <= MAX_STAGED_BYTES;
  }

  /** Makes each constant at its place. No thread touches any of them once this has ended. */
  void load(Map<Constant, Span> places) {
    Queue<Consumer<Packer>> jobs = new ConcurrentLinkedQueue<>();
    long bytes = 0;
    long staged = 0;
    for (Map.Entry<Constant, Span> entry : places.entrySet()) {
      Span place = entry.getValue();
      bytes += place.bytes();
      if (entry.getKey() instanceof Constant.Packed packed) {
        Map<Long, Constant.Packed> parts =
            fitsStaging(packed) ? Map.of(0L, packed) : packed.parts(PART_BYTES);
        for (Map.Entry<Long, Constant.Packed> some : parts.entrySet()) {
          Constant.Packed part = some.getValue();
          Span partsPlace = place.slice(some.getKey(), part.bytes());
          staged = Math.max(staged, part.source().storage().bytes());
          jobs.add(packer -> packer.pack(part, partsPlace));
        }
      } else if (entry.getKey() instanceof Constant.Stored stored) {
        for (long done = 0; done < place.bytes(); done += SHARE_BYTES) {
          long offset = stored.offset() + done;
          Span piece = place.slice(done, Math.min(SHARE_BYTES, place.bytes() - done));
          jobs.add(packer -> weights.read(offset, piece));
        }
      }
    }
    long stagingBytes = staged;
    Fork.runOn(
        (int) Math.min(threads, 1 + bytes / SHARE_BYTES),
        "ingot-weights",
        () -> drain(jobs, stagingBytes));
  }

  private void drain(Queue<Consumer<Packer>> jobs, long stagingBytes) {
    try (Packer packer = new Packer(stagingBytes)) {
      for (Consumer<Packer> job = jobs.poll(); job != null; job = jobs.poll()) {
        job.accept(packer);
      }
    } finally {
      // After a failure, the other threads need not go on.
      jobs.clear();
    }
  }

  /** What one thread keeps from weight to weight. */
  private final class Packer implements AutoCloseable {
    private final PageMemory staging;
    private final JitCodeCache jitKernels = new JitCodeCache();

    Packer(long stagingBytes) {
      staging = new PageMemory(stagingBytes);
    }

    void pack(Constant.Packed packed, Span place) {
      Constant.Stored source = (Constant.Stored) packed.source().storage();
      Span plain = staging.span().slice(0, source.bytes());
      weights.read(source.offset(), plain);
      JitWork tiled = packings.get(packed);
      JitWork work = tiled == null ? packed.work() : tiled;
      List<NativeMemory> literals = new ArrayList<>();
      try {
        JitLaunch.runOnce(
            work,
            jitKernels,
            storage ->
                storage instanceof Constant.Literal literal
                    ? copy(literal, literals)
                    : storage.equals(source) ? plain : place,
            /* alone= */ true);
      } finally {
        literals.forEach(NativeMemory::close);
      }
    }

    private static Span copy(Constant.Literal literal, List<NativeMemory> owned) {
      NativeMemory memory = new NativeMemory(literal.bytes());
      owned.add(memory);
      ConstantMaker.write(literal.elements(), memory.span());
      return memory.span();
    }

    @Override
    public void close() {
      jitKernels.close();
      staging.close();
    }
  }
}
