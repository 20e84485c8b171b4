package dev.ingot.runtime.plan;

import dev.ingot.runtime.dnnl.DnnlStream;
import dev.ingot.runtime.loops.Elements;
import dev.ingot.runtime.memory.ArenaLayout;
import dev.ingot.runtime.offheap.NativeMemory;
import dev.ingot.runtime.offheap.Span;
import dev.ingot.runtime.program.ValueType;
import dev.ingot.runtime.schedule.Constant;
import dev.ingot.runtime.schedule.Schedule;
import dev.ingot.runtime.schedule.StateStorage;
import dev.ingot.runtime.schedule.Step;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.schedule.Storage;
import dev.ingot.runtime.schedule.SymbolicSchedule;
import dev.ingot.runtime.schedule.Temporary;
import dev.ingot.runtime.shape.SizeValues;
import dev.ingot.runtime.thread.Interruptible;
import dev.ingot.tensor.Tensor;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A plan at the sizes of one call: its loop counts, strides and offsets. The arena holds, in order,
 * the buffers of the {@link InvariantSteps}, scratch memory, the other buffers, and the constants
 * from disk that no stream buffer can hold.
 */
final class Binding implements AutoCloseable {
  private final Plan plan;
  private final InvariantSteps invariants;
  private final SizeValues sizes;
  private final Schedule schedule;
  private final BoundStates states;
  private final List<ValueType> outputTypes = new ArrayList<>();
  private final ArenaLayout<Temporary> layout;

  /** All steps share one area of scratch memory, so that it stays in each core's cache. */
  private final long scratchBytes;

  private final long assemblyBytes;
  private final @Nullable StreamBuffers buffers;

  private @Nullable Placed placed;
  private @Nullable List<Step> explained;

  /** Takes the stream's {@code buffers}, if the schedule may have syncs. */
  Binding(Plan plan, SizeValues sizes, @Nullable StreamBuffers buffers) {
    this.plan = plan;
    this.invariants = plan.invariants();
    this.sizes = sizes;
    this.buffers = buffers;
    schedule = plan.schedule().resolved(sizes);
    states = new BoundStates(schedule, sizes);
    List<List<Storage>> uses = new ArrayList<>();
    long scratch = invariants.scratchBytes();
    long assembly = 0;
    uses.add(StepOperand.storages(schedule.inputs()));
    for (Step step : schedule.steps()) {
      if (!invariants.includes(step)) {
        uses.add(step.storages());
        scratch = Math.max(scratch, scratchBytes(step));
        assembly = Math.max(assembly, step instanceof Step.Sync sync ? sync.assemblyBytes() : 0);
      }
    }
    uses.add(StepOperand.storages(schedule.outputs()));
    for (StepOperand output : schedule.outputs()) {
      outputTypes.add(new ValueType(output.type(), output.shape()));
    }
    layout = layOut(uses, buffer -> !invariants.layout().holds(buffer), sizes);
    scratchBytes = scratch;
    assemblyBytes = assembly;
  }

  static long scratchBytes(Step step) {
    return step instanceof Step.Jit generated ? JitLaunch.scratchBytes(generated.work()) : 0;
  }

  /**
   * Lays out some buffers, given what each step uses. Copying the inputs in and the outputs out
   * count as a first and a last step.
   */
  static ArenaLayout<Temporary> layOut(
      List<List<Storage>> steps, Predicate<Temporary> wanted, SizeValues sizes) {
    List<ArenaLayout.BufferUse<Temporary>> uses = new ArrayList<>();
    for (int step = 0; step < steps.size(); step++) {
      for (Storage storage : steps.get(step)) {
        if (storage instanceof Temporary temporary && wanted.test(temporary.owner())) {
          uses.add(
              new ArenaLayout.BufferUse<>(step, temporary.owner(), sizes.of(temporary.symBytes())));
        }
      }
    }
    return new ArenaLayout<>(uses, NativeMemory.ALIGNMENT);
  }

  Plan plan() {
    return plan;
  }

  BoundStates states() {
    return states;
  }

  List<ValueType> outputTypes() {
    return outputTypes;
  }

  /**
   * Returns its steps with their remarks. Those quote sizes, so other sizes than the recorded ones
   * are planned again.
   */
  List<Step> explainedSteps(Supplier<SymbolicSchedule> planner) {
    if (explained == null) {
      explained =
          (sizes.equals(SizeValues.RECORDED) ? plan.schedule() : planner.get()).recorded().steps();
    }
    return explained;
  }

  long arenaBytes() {
    return buffersStart() + layout.bytes() + assemblyBytes;
  }

  /** Returns the native memory of its task tables. */
  long tableBytes() {
    return placed == null ? 0 : placed.binder.tableBytes();
  }

  /**
   * Replays the steps. They get their addresses on the first run, and if their memory has moved.
   */
  void run(
      Tensor[] inputs,
      Tensor[] outputs,
      Span arena,
      DnnlStream dnnlStream,
      long @Nullable [] nanos) {
    Interruptible section = Interruptible.begin();
    try (section) {
      plan.loadWeights();
      long generation = invariants.prepare(plan, arena, scratchBytes, dnnlStream);
      if (states.arrange(inputs) || placed == null || !placed.holdsFor(generation)) {
        close();
        placed = new Placed(arena, generation, dnnlStream);
      }
    }
    placed.run(inputs, outputs, nanos);
  }

  /** Frees what depends on addresses, which a later run makes again. */
  @Override
  public void close() {
    if (placed != null) {
      placed.close();
      placed = null;
    }
  }

  private long buffersStart() {
    return invariants.layout().bytes() + scratchBytes;
  }

  /** The steps at their addresses in one arena. */
  private final class Placed implements AutoCloseable {
    private final Span arena;
    private final long generation;
    private final StreamBuffers.@Nullable BufferRoute route;
    private final StepBinder binder;
    private final List<NativeMemory> sizeLists = new ArrayList<>();

    /** Null where a state stays in place, and so in {@link #outputs}. */
    private final @Nullable Elements[] inputs;

    private final Action[] steps;

    /** As {@link #steps}, but with one action for each run of neighbouring launches. */
    private final Action[] joinedSteps;

    private final @Nullable Elements[] outputs;

    Placed(Span arena, long generation, DnnlStream dnnlStream) {
      this.generation = generation;
      this.arena = arena;
      Span assembly = arena.slice(arenaBytes() - assemblyBytes, assemblyBytes);
      route = buffers == null ? null : buffers.route(schedule.steps(), assembly);
      Span scratch = arena.slice(invariants.layout().bytes(), scratchBytes);
      binder = new StepBinder(plan, dnnlStream, scratch, this::span);
      try {
        inputs = copied(schedule.inputs(), states::holdsInput);
        TilingCache tilings = new TilingCache(plan.jitKernels());
        steps = new Action[schedule.steps().size()];
        for (int i = 0; i < steps.length; i++) {
          Step step = schedule.steps().get(i);
          steps[i] =
              step instanceof Step.Repeat repeat
                  ? binder.repeat(repeat, tilings)
                  : bind(step, tilings);
        }
        outputs = copied(schedule.outputs(), states::holdsOutput);
        joinedSteps = Action.joined(steps);
      } catch (RuntimeException failure) {
        close();
        throw failure;
      }
    }

    boolean holdsFor(long current) {
      return generation == current && (route == null || route.isValid());
    }

    void run(Tensor[] tensors, Tensor[] results, long @Nullable [] nanos) {
      if (route != null) {
        route.begin();
      }
      for (int i = 0; i < tensors.length; i++) {
        Elements input = inputs[i];
        if (input != null) {
          input.copyFrom(tensors[i]);
        }
      }
      runSteps(nanos);
      if (route != null) {
        route.end();
      }
      for (int i = 0; i < results.length; i++) {
        Elements output = outputs[i];
        if (output == null) {
          results[i] = states.result(i, tensors);
        } else if (results[i] == null) {
          results[i] = output.toTensor();
        } else {
          output.copyTo(results[i]);
        }
      }
    }

    @Override
    public void close() {
      binder.close();
      sizeLists.forEach(NativeMemory::close);
    }

    private @Nullable Elements[] copied(List<StepOperand> operands, IntPredicate inPlace) {
      Elements[] all = new Elements[operands.size()];
      for (int i = 0; i < all.length; i++) {
        if (!inPlace.test(i)) {
          all[i] = binder.elements(operands.get(i));
        }
      }
      return all;
    }

    private void runSteps(long @Nullable [] nanos) {
      try (Interruptible section = Interruptible.begin()) {
        if (nanos == null) {
          for (Action action : joinedSteps) {
            section.checkpoint();
            action.run();
          }
        } else {
          for (int i = 0; i < steps.length; i++) {
            long start = System.nanoTime();
            steps[i].run();
            nanos[i] = System.nanoTime() - start;
          }
        }
      }
    }

    private Action bind(Step step, TilingCache tilings) {
      if (route != null && step instanceof Step.Sync sync) {
        return new Action(step.node(), route.bind(sync));
      }
      Action invariant = invariants.action(step);
      return invariant == null ? binder.bind(step, tilings) : invariant;
    }

    private Span span(Storage storage) {
      if (storage instanceof Temporary temporary) {
        Temporary buffer = temporary.owner();
        long offset =
            layout.holds(buffer)
                ? buffersStart() + layout.offset(buffer)
                : invariants.layout().offset(buffer);
        return arena.slice(offset, sizes.of(buffer.symBytes()));
      }
      if (storage instanceof StateStorage state) {
        return states.span(state);
      }
      if (storage instanceof Constant.SizeList list) {
        return written(list.elements(sizes));
      }
      Constant constant = (Constant) storage;
      return route != null && route.carries(constant)
          ? route.place(constant)
          : plan.resident(constant);
    }

    private Span written(Tensor elements) {
      NativeMemory memory = new NativeMemory(elements.byteCount());
      sizeLists.add(memory);
      ConstantMaker.write(elements, memory.span());
      return memory.span();
    }
  }
}
