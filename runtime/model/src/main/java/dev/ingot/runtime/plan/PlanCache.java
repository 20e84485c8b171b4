package dev.ingot.runtime.plan;

import dev.ingot.runtime.dnnl.Queue;
import dev.ingot.runtime.memory.MemoryClaims;
import dev.ingot.runtime.offheap.NativeMemory;
import dev.ingot.runtime.offheap.Span;
import dev.ingot.runtime.program.ValueType;
import dev.ingot.runtime.schedule.Schedule;
import dev.ingot.runtime.schedule.Step;
import dev.ingot.runtime.thread.Interruptible;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import java.util.Arrays;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.IntStream;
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

  /** Growth below this is not worth asking the system, which takes about a millisecond. */
  private static final long UNCHECKED_BYTES = 16 << 20;

  private final Constants constants;
  private final long memoryLimit;

  /** The plan that was used longest ago comes first. */
  private final Map<Sizes, Plan> plans = new LinkedHashMap<>(16, 0.75f, true);

  private final Sizes wanted = new Sizes();
  private final Queue queue = new Queue();
  private final @Nullable StreamBuffers buffers;
  private final Arena arena = new Arena();

  /** How much of the arena calls have claimed and then used, so that the system counts it. */
  private long claimedBytes;

  private long evictions;

  /** Refuses calls whose arena would have over {@code memoryLimit} bytes. */
  public PlanCache(Constants constants, long memoryLimit) {
    this.memoryLimit = memoryLimit;
    this.constants = constants;
    this.buffers = constants.disk().isPresent() ? new StreamBuffers(constants.disk().get()) : null;
  }

  /**
   * Runs the plan for {@code inputs}, which {@code scheduler} supplies if it is not at hand.
   *
   * @param outputs where the results go. A null becomes a new tensor.
   * @param nanos takes the time of each step, if it is given
   * @throws IngotException if it needs more memory than it may have, before any is allocated
   */
  public void run(
      Tensor[] inputs, Tensor[] outputs, Supplier<Schedule> scheduler, long @Nullable [] nanos) {
    Plan plan = plan(inputs, scheduler);
    if (plan.arenaBytes() > memoryLimit) {
      throw new IngotException(
          "%s needs %s of memory, but the memory limit is %s"
              .formatted(
                  describe(inputs),
                  MemoryClaims.describe(plan.arenaBytes()),
                  MemoryClaims.describe(memoryLimit)));
    }
    long growth = Math.max(0, plan.arenaBytes() - claimedBytes) + plan.missingConstantBytes();
    if (growth < UNCHECKED_BYTES) {
      run(plan, inputs, outputs, nanos);
      return;
    }
    // A sixteenth is for what binding takes besides, such as the tables of tasks.
    MemoryClaims.PROCESS.run(
        growth + growth / 16 + newResultBytes(plan, outputs),
        describe(inputs),
        () -> run(plan, inputs, outputs, nanos));
    claimedBytes = Math.max(claimedBytes, plan.arenaBytes());
  }

  /**
   * Gives the arena back to the system if recent calls have not needed it, together with what the
   * plans hold for their addresses in it. The next call allocates as much as it needs.
   *
   * @return the nanoseconds after which to ask again, or {@link Long#MAX_VALUE} for the next call
   */
  public long releaseIdleMemory() {
    if (!arena.isLarge()) {
      return Long.MAX_VALUE;
    }
    long now = System.nanoTime();
    if (!arena.wasIdle(now)) {
      return arena.nanosLeftInPeriod(now);
    }
    plans.values().forEach(Plan::release);
    arena.clear();
    claimedBytes = 0;
    NativeMemory.trim();
    return Long.MAX_VALUE;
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

  private void run(Plan plan, Tensor[] inputs, Tensor[] outputs, long @Nullable [] nanos) {
    Span span = arena.take(plan.arenaBytes());
    if (nanos != null) {
      // Otherwise the first step that uses the thread pool would be charged for waking it.
      plan.run(inputs, outputs, span, queue, null);
    }
    plan.run(inputs, outputs, span, queue, nanos);
  }

  /** The heap grows for the results, out of the same memory. */
  private static long newResultBytes(Plan plan, Tensor[] outputs) {
    return IntStream.range(0, outputs.length)
        .filter(i -> outputs[i] == null)
        .mapToObj(plan.outputTypes()::get)
        .mapToLong(type -> type.shape().product() * type.element().bytes())
        .sum();
  }

  private static String describe(Tensor[] inputs) {
    return "a call with the inputs " + Arrays.toString(inputs);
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
