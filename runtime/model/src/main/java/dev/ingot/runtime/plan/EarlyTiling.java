package dev.ingot.runtime.plan;

import dev.ingot.runtime.schedule.JitWork;
import dev.ingot.runtime.schedule.Step;
import dev.ingot.runtime.thread.Fork;
import dev.ingot.tensor.IngotException;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Encodes the task tables of a stored plan on another thread, while its model starts and reads its
 * weights. The first binding takes them. This owns their code, and so must outlive that binding.
 */
public final class EarlyTiling implements AutoCloseable {
  private final JitCodeCache jitKernels = new JitCodeCache();
  private @Nullable Fork<Map<JitWork, TilingCache.Tiling>> pending;

  /** Returns one for a model that has no stored plan. It need not be closed. */
  public static EarlyTiling none() {
    return new EarlyTiling(List.of());
  }

  /** Returns at once. Without steps it starts no thread. */
  public EarlyTiling(List<Step> steps) {
    pending = steps.isEmpty() ? null : Fork.start("ingot-tiling", () -> tile(steps));
  }

  /** Waits for the tables, and returns them by the identity of their work. Later calls get none. */
  synchronized Map<JitWork, TilingCache.Tiling> take() {
    Fork<Map<JitWork, TilingCache.Tiling>> fork = pending;
    pending = null;
    return fork == null ? Map.of() : fork.join();
  }

  @Override
  public void close() {
    try (jitKernels) {
      take();
    }
  }

  private Map<JitWork, TilingCache.Tiling> tile(List<Step> steps) {
    IdentityHashMap<JitWork, TilingCache.Tiling> tilings = new IdentityHashMap<>();
    TilingCache cache = new TilingCache(jitKernels);
    try {
      for (Step step : steps) {
        if (step instanceof Step.Generated generated) {
          tilings.put(generated.work(), cache.tile(generated.work()));
        }
      }
    } catch (IngotException noMemoryForCode) {
      // The binding tiles the rest itself, and reports this if it happens again.
    }
    return tilings;
  }
}
