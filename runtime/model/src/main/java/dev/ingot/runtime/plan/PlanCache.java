package dev.ingot.runtime.plan;

import dev.ingot.runtime.dnnl.DnnlStream;
import dev.ingot.runtime.memory.MemoryClaims;
import dev.ingot.runtime.offheap.NativeMemory;
import dev.ingot.runtime.offheap.Span;
import dev.ingot.runtime.program.ValueType;
import dev.ingot.runtime.schedule.Step;
import dev.ingot.runtime.schedule.SymbolicSchedule;
import dev.ingot.runtime.shape.SizeValues;
import dev.ingot.runtime.thread.Interruptible;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import java.util.Arrays;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The plans of one stream, their bindings by the shapes of the inputs, and the arena that they all
 * run in. Only the stream's thread uses it.
 */
public final class PlanCache implements AutoCloseable {
  private static final int MAX_BINDINGS = 256;

  /** Code and task tables are most of their memory, so large models keep fewer. */
  private static final long MAX_CODE_BYTES = 128 << 20;

  /** Evicted plans leave holes between the blocks of the others, which would stay resident. */
  private static final int EVICTIONS_PER_TRIM = 128;

  /** Growth below this is not worth asking the system, which takes about a millisecond. */
  private static final long UNCHECKED_BYTES = 16 << 20;

  private final Constants constants;
  private final long memoryLimit;

  /** Each plan that has a binding, and how many it has. No two serve the same sizes. */
  private final Map<Plan, Integer> plans = new LinkedHashMap<>();

  /** The binding that was used longest ago comes first. */
  private final Map<ShapeKey, Binding> bindings = new LinkedHashMap<>(16, 0.75f, true);

  private final ShapeKey wanted = new ShapeKey();
  private final DnnlStream dnnlStream = new DnnlStream();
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
      Tensor[] inputs,
      Tensor[] outputs,
      Supplier<SymbolicSchedule> scheduler,
      long @Nullable [] nanos) {
    Binding binding = binding(inputs, scheduler);
    if (binding.arenaBytes() > memoryLimit) {
      throw new IngotException(
          "%s needs %s of memory, but the memory limit is %s"
              .formatted(
                  describe(inputs),
                  MemoryClaims.describe(binding.arenaBytes()),
                  MemoryClaims.describe(memoryLimit)));
    }
    long growth =
        Math.max(0, binding.arenaBytes() - claimedBytes)
            + binding.plan().missingConstantBytes()
            + binding.states().growth(inputs);
    if (growth < UNCHECKED_BYTES) {
      run(binding, inputs, outputs, nanos);
      return;
    }
    // A sixteenth is for what binding takes besides, such as the tables of tasks.
    MemoryClaims.PROCESS.run(
        growth + growth / 16 + newResultBytes(binding, outputs),
        describe(inputs),
        () -> run(binding, inputs, outputs, nanos));
    claimedBytes = Math.max(claimedBytes, binding.arenaBytes());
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
    bindings.values().forEach(Binding::close);
    plans.keySet().forEach(Plan::release);
    arena.clear();
    claimedBytes = 0;
    NativeMemory.trim();
    return Long.MAX_VALUE;
  }

  /** Returns the steps that {@link #run} would take, with their remarks. */
  public List<Step> steps(Tensor[] inputs, Supplier<SymbolicSchedule> scheduler) {
    return binding(inputs, scheduler).explainedSteps(scheduler);
  }

  /** Returns the types of the results that {@link #run} would give. */
  public List<ValueType> outputTypes(Tensor[] inputs, Supplier<SymbolicSchedule> scheduler) {
    return binding(inputs, scheduler).outputTypes();
  }

  @Override
  public void close() {
    if (buffers != null) {
      buffers.close();
    }
    bindings.values().forEach(Binding::close);
    bindings.clear();
    plans.keySet().forEach(Plan::close);
    plans.clear();
    arena.close();
    dnnlStream.close();
  }

  private void run(Binding binding, Tensor[] inputs, Tensor[] outputs, long @Nullable [] nanos) {
    Span span = arena.take(binding.arenaBytes());
    if (nanos != null) {
      // Otherwise the first step that uses the thread pool would be charged for waking it.
      binding.run(inputs, outputs, span, dnnlStream, null);
    }
    binding.run(inputs, outputs, span, dnnlStream, nanos);
  }

  /** The heap grows for the results, out of the same memory. */
  private static long newResultBytes(Binding binding, Tensor[] outputs) {
    return IntStream.range(0, outputs.length)
        .filter(i -> outputs[i] == null && !binding.states().holdsOutput(i))
        .mapToObj(binding.outputTypes()::get)
        .mapToLong(type -> type.shape().product() * type.element().bytes())
        .sum();
  }

  private static String describe(Tensor[] inputs) {
    return "a call with the inputs " + Arrays.toString(inputs);
  }

  private Binding binding(Tensor[] inputs, Supplier<SymbolicSchedule> scheduler) {
    wanted.read(inputs);
    Binding binding = bindings.get(wanted);
    if (binding == null) {
      Interruptible section = Interruptible.begin();
      try (section) {
        binding = bind(inputs, scheduler);
        plans.merge(binding.plan(), 1, Integer::sum);
        if (!binding.states().isEmpty()) {
          evictEarlier(binding.plan());
        }
        makeRoom();
        bindings.put(wanted.copy(), binding);
      }
    }
    return binding;
  }

  /** Binds the plan whose guards the sizes meet, or else a new one. */
  private Binding bind(Tensor[] inputs, Supplier<SymbolicSchedule> scheduler) {
    for (Plan plan : plans.keySet()) {
      Optional<SizeValues> sizes = plan.schedule().sizesOf(inputs);
      if (sizes.isPresent()) {
        return new Binding(plan, sizes.get(), buffers);
      }
    }
    return new Binding(new Plan(scheduler.get(), constants), SizeValues.RECORDED, buffers);
  }

  /** A state grows with each call, so the sizes of earlier ones will not come again. */
  private void evictEarlier(Plan plan) {
    Iterator<Binding> all = bindings.values().iterator();
    while (all.hasNext()) {
      Binding earlier = all.next();
      if (earlier.plan().equals(plan)) {
        all.remove();
        evict(earlier);
      }
    }
  }

  private void makeRoom() {
    long bytes = 0;
    for (Plan plan : plans.keySet()) {
      bytes += plan.codeBytes();
    }
    for (Binding binding : bindings.values()) {
      bytes += binding.tableBytes();
    }
    Iterator<Binding> oldestFirst = bindings.values().iterator();
    while (bindings.size() >= MAX_BINDINGS || (bytes > MAX_CODE_BYTES && bindings.size() > 1)) {
      Binding evicted = oldestFirst.next();
      oldestFirst.remove();
      bytes -= evict(evicted);
    }
  }

  /** Closes a binding, and with the last one its plan. Returns the bytes that this frees. */
  private long evict(Binding binding) {
    long bytes = binding.tableBytes();
    binding.close();
    Plan plan = binding.plan();
    if (plans.merge(plan, -1, Integer::sum) == 0) {
      plans.remove(plan);
      bytes += plan.codeBytes();
      plan.close();
      if (++evictions % EVICTIONS_PER_TRIM == 0) {
        NativeMemory.trim();
      }
    }
    return bytes;
  }
}
