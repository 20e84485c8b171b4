package dev.ingot.runtime.plan;

import dev.ingot.runtime.dnnl.Invocation;
import dev.ingot.runtime.dnnl.Primitive;
import dev.ingot.runtime.dnnl.Queue;
import dev.ingot.runtime.loops.Elements;
import dev.ingot.runtime.memory.ArenaLayout;
import dev.ingot.runtime.offheap.NativeMemory;
import dev.ingot.runtime.offheap.Span;
import dev.ingot.runtime.primitive.Offer;
import dev.ingot.runtime.primitive.Role;
import dev.ingot.runtime.program.ValueType;
import dev.ingot.runtime.schedule.Constant;
import dev.ingot.runtime.schedule.Schedule;
import dev.ingot.runtime.schedule.Step;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.schedule.Storage;
import dev.ingot.runtime.schedule.Temporary;
import dev.ingot.runtime.thread.Interruptible;
import dev.ingot.tensor.Tensor;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A schedule with all that it needs to run: its primitives, its constants and a map of the arena.
 */
final class Plan implements AutoCloseable {
  private static final long PRIMITIVE_BYTES = 64 << 10;
  private static final long JIT_KERNEL_BYTES = 6 << 10;

  private final Schedule schedule;
  private final List<ValueType> outputTypes;
  private final ArenaLayout<Temporary> layout;
  private final Constants shared;
  private final Constants own;
  private final Map<Offer, Primitive> primitives = new HashMap<>();
  private final JitCodeCache jitKernels = new JitCodeCache();

  /** It follows the temporaries, at one place for all steps, so that it stays in each cache. */
  private final long scratchBytes;

  /** After that lie the constants from disk that no buffer can hold, for one step at a time. */
  private final long assemblyBytes;

  private final @Nullable StreamBuffers buffers;
  private @Nullable Binding binding;

  Plan(Schedule schedule, Constants shared) {
    this(schedule, shared, null);
  }

  /** Takes the stream's {@code buffers}, if the schedule may have syncs. */
  Plan(Schedule schedule, Constants shared, @Nullable StreamBuffers buffers) {
    this.buffers = buffers;
    this.assemblyBytes =
        buffers == null
            ? 0
            : schedule.steps().stream()
                .mapToLong(step -> step instanceof Step.Sync sync ? sync.assemblyBytes() : 0)
                .max()
                .orElse(0);
    this.schedule = schedule;
    this.outputTypes =
        schedule.outputs().stream().map(y -> new ValueType(y.type(), y.shape())).toList();
    this.layout = layOut(schedule);
    this.shared = shared;
    this.own = shared.sibling();
    this.scratchBytes =
        schedule.steps().stream()
            .mapToLong(
                step ->
                    step instanceof Step.Generated generated
                        ? Launch.scratchBytes(generated.work())
                        : 0)
            .max()
            .orElse(0);
  }

  List<Step> steps() {
    return schedule.steps();
  }

  List<ValueType> outputTypes() {
    return outputTypes;
  }

  long arenaBytes() {
    return layout.bytes() + scratchBytes + assemblyBytes;
  }

  /** Returns the size of the constants that its next run has to make. */
  long missingConstantBytes() {
    if (binding != null) {
      return 0;
    }
    return schedule.steps().stream()
        .flatMap(step -> step.storages().stream())
        .filter(Constant.class::isInstance)
        .map(Constant.class::cast)
        .filter(constant -> home(constant).lacks(constant))
        .distinct()
        .mapToLong(Constant::bytes)
        .sum();
  }

  /** Estimates the native memory of its code and its tables. */
  long codeBytes() {
    long tables = binding == null ? 0 : binding.tableBytes;
    return primitives.size() * PRIMITIVE_BYTES + jitKernels.count() * JIT_KERNEL_BYTES + tables;
  }

  /**
   * Replays the steps. They are bound to addresses on the first run, and if their memory has moved.
   */
  void run(Tensor[] inputs, Tensor[] outputs, Span arena, Queue queue, long @Nullable [] nanos) {
    if (binding == null || !binding.holdsFor(arena)) {
      Interruptible section = Interruptible.begin();
      try (section) {
        unbind();
        shared.loadWeights(schedule.steps());
        binding = new Binding(arena, queue);
      }
    }
    binding.run(inputs, outputs, nanos);
  }

  /** Frees what grows with its sizes, which the next run makes again. It keeps its code. */
  void release() {
    unbind();
    own.clear();
  }

  @Override
  public void close() {
    unbind();
    primitives.values().forEach(Primitive::close);
    jitKernels.close();
    own.close();
  }

  /** Copying the inputs in and the outputs out count as a first and a last step. */
  private static ArenaLayout<Temporary> layOut(Schedule schedule) {
    List<ArenaLayout.Use<Temporary>> uses = new ArrayList<>();
    int number = 0;
    for (StepOperand input : schedule.inputs()) {
      use(uses, number, input.storage());
    }
    for (Step step : schedule.steps()) {
      number++;
      for (Storage storage : step.storages()) {
        use(uses, number, storage);
      }
    }
    for (StepOperand output : schedule.outputs()) {
      use(uses, number + 1, output.storage());
    }
    return new ArenaLayout<>(uses, NativeMemory.ALIGNMENT);
  }

  private static void use(List<ArenaLayout.Use<Temporary>> uses, int step, Storage storage) {
    if (storage instanceof Temporary temporary) {
      uses.add(new ArenaLayout.Use<>(step, temporary.owner(), temporary.bytes()));
    }
  }

  private Constants home(Constant constant) {
    return constant.isShared() ? shared : own;
  }

  private void unbind() {
    if (binding != null) {
      binding.close();
      binding = null;
    }
  }

  /** The steps at their addresses in one arena. */
  private final class Binding implements AutoCloseable {
    private final Span arena;
    private final StreamBuffers.@Nullable Route route;
    private final List<Invocation> invocations = new ArrayList<>();
    private final List<Launch> launches = new ArrayList<>();
    private final List<Elements> inputs;
    private final Action[] steps;

    /** As {@link #steps}, but with one action for each run of neighbouring launches. */
    private final Action[] joinedSteps;

    private final long tableBytes;
    private final List<Elements> outputs;

    Binding(Span arena, Queue queue) {
      this.arena = arena;
      this.route =
          buffers == null
              ? null
              : buffers.route(
                  schedule.steps(), arena.slice(layout.bytes() + scratchBytes, assemblyBytes));
      try {
        inputs = schedule.inputs().stream().map(this::elements).toList();
        TilingCache tilings = new TilingCache(jitKernels);
        steps =
            schedule.steps().stream()
                .map(step -> new Action(step.node(), bind(step, queue, tilings)))
                .toArray(Action[]::new);
        outputs = schedule.outputs().stream().map(this::elements).toList();
        joinedSteps = Action.joined(steps);
        tableBytes = launches.stream().mapToLong(Launch::bytes).sum();
      } catch (RuntimeException failure) {
        close();
        throw failure;
      }
    }

    boolean holdsFor(Span current) {
      return arena.equals(current) && (route == null || route.isValid());
    }

    void run(Tensor[] tensors, Tensor[] results, long @Nullable [] nanos) {
      if (route != null) {
        route.begin();
      }
      for (int i = 0; i < tensors.length; i++) {
        inputs.get(i).copyFrom(tensors[i]);
      }
      runSteps(nanos);
      if (route != null) {
        route.end();
      }
      for (int i = 0; i < results.length; i++) {
        if (results[i] == null) {
          results[i] = outputs.get(i).toTensor();
        } else {
          outputs.get(i).copyTo(results[i]);
        }
      }
    }

    @Override
    public void close() {
      invocations.forEach(Invocation::close);
      launches.forEach(Launch::close);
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

    private Runnable bind(Step step, Queue queue, TilingCache tilings) {
      if (step instanceof Step.Java java) {
        return java.loop()
            .bind(elements(java.result()), java.operands().stream().map(this::elements).toList());
      }
      if (step instanceof Step.Generated generated) {
        Span scratch = arena.slice(layout.bytes(), scratchBytes);
        Launch launch = new Launch(generated.work(), tilings, scratch, this::span);
        launches.add(launch);
        return launch;
      }
      if (route != null && step instanceof Step.Sync sync) {
        return route.bind(sync);
      }
      if (step instanceof Step.Nothing) {
        return () -> {};
      }
      Step.Native call = (Step.Native) step;
      Map<Role, Long> arguments = new HashMap<>();
      call.arguments().forEach((role, operand) -> arguments.put(role, address(operand)));
      Invocation invocation =
          new Invocation(
              primitives.computeIfAbsent(call.offer(), Primitive::new),
              queue,
              arguments,
              call.postOpOperands().stream().map(this::address).toList(),
              span(call.scratchpad()).address());
      invocations.add(invocation);
      return invocation;
    }

    private Elements elements(StepOperand operand) {
      return new Elements(span(operand.storage()), operand.layout());
    }

    private long address(StepOperand operand) {
      return span(operand.storage()).address() + operand.byteOffset();
    }

    private Span span(Storage storage) {
      if (storage instanceof Constant constant) {
        return route != null && route.carries(constant)
            ? route.place(constant)
            : home(constant).resident(constant);
      }
      return arena.slice(layout.offset(((Temporary) storage).owner()), storage.bytes());
    }
  }
}
