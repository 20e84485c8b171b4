package dev.ingot.runtime.plan;

import dev.ingot.runtime.dnnl.NativeMemory;
import dev.ingot.runtime.dnnl.Queue;
import dev.ingot.runtime.program.ValueType;
import dev.ingot.runtime.schedule.Schedule;
import dev.ingot.runtime.schedule.Step;
import dev.ingot.runtime.thread.Interruptible;
import dev.ingot.tensor.Tensor;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The plans of one stream, by the shapes of their inputs, and the arena that they all run in. Only
 * the stream's thread uses it.
 */
public final class PlanCache implements AutoCloseable {
  private static final int MAX_PLANS = 256;

  /** Generated code is most of a plan's memory, so large models keep fewer plans. */
  private static final long MAX_CODE_BYTES = 128 << 20;

  /** Evicted plans leave holes between the blocks of the others, which would stay resident. */
  private static final int EVICTIONS_PER_TRIM = 128;

  private final Constants constants;

  /** The plan that was used longest ago comes first. */
  private final Map<Sizes, Plan> plans = new LinkedHashMap<>(16, 0.75f, true);

  private final Sizes wanted = new Sizes();
  private final Queue queue = new Queue();
  private final @Nullable StreamBuffers buffers;
  private NativeMemory arena = new NativeMemory(0);
  private long evictions;

  public PlanCache(Constants constants) {
    this.constants = constants;
    this.buffers = constants.disk().isPresent() ? new StreamBuffers(constants.disk().get()) : null;
  }

  /**
   * Runs the plan for {@code inputs}, which {@code scheduler} supplies if it is not at hand.
   *
   * @param outputs where the results go. A null becomes a new tensor.
   * @param nanos takes the time of each step, if it is given
   */
  public void run(
      Tensor[] inputs, Tensor[] outputs, Supplier<Schedule> scheduler, long @Nullable [] nanos) {
    Plan plan = plan(inputs, scheduler);
    long bytes = arena.span().bytes();
    if (plan.arenaBytes() > bytes) {
      // Growing by half keeps a rising series of shapes from rebinding every plan each time.
      NativeMemory larger = new NativeMemory(Math.max(plan.arenaBytes(), bytes + bytes / 2));
      arena.close();
      arena = larger;
    }
    if (nanos != null) {
      // Otherwise the first step that uses the team would be charged for waking it.
      plan.run(inputs, outputs, arena.span(), queue, null);
    }
    plan.run(inputs, outputs, arena.span(), queue, nanos);
  }

  /** Returns the steps that {@link #run} would take. */
  public List<Step> steps(Tensor[] inputs, Supplier<Schedule> scheduler) {
    return plan(inputs, scheduler).steps();
  }

  /** Returns the types of the results that {@link #run} would give. */
  public List<ValueType> outputTypes(Tensor[] inputs, Supplier<Schedule> scheduler) {
    return plan(inputs, scheduler).outputTypes();
  }

  @Override
  public void close() {
    if (buffers != null) {
      buffers.close();
    }
    plans.values().forEach(Plan::close);
    plans.clear();
    arena.close();
    queue.close();
  }

  private Plan plan(Tensor[] inputs, Supplier<Schedule> scheduler) {
    wanted.read(inputs);
    Plan plan = plans.get(wanted);
    if (plan == null) {
      Interruptible section = Interruptible.begin();
      try (section) {
        plan = new Plan(scheduler.get(), constants, buffers);
        makeRoom();
        plans.put(wanted.copy(), plan);
      }
    }
    return plan;
  }

  private void makeRoom() {
    long bytes = plans.values().stream().mapToLong(Plan::codeBytes).sum();
    Iterator<Plan> oldestFirst = plans.values().iterator();
    while (plans.size() >= MAX_PLANS || (bytes > MAX_CODE_BYTES && plans.size() > 1)) {
      Plan evicted = oldestFirst.next();
      oldestFirst.remove();
      bytes -= evicted.codeBytes();
      evicted.close();
      if (++evictions % EVICTIONS_PER_TRIM == 0) {
        NativeMemory.trim();
      }
    }
  }
}
