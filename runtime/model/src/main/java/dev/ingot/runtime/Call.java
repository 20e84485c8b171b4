package dev.ingot.runtime;

import dev.ingot.runtime.flow.Segment;
import dev.ingot.runtime.log.Log;
import dev.ingot.runtime.lookup.RowAccess;
import dev.ingot.runtime.lowering.passes.LastPosition;
import dev.ingot.runtime.program.Program;
import dev.ingot.runtime.program.Recorder;
import dev.ingot.runtime.program.StateInput;
import dev.ingot.runtime.program.UnmetSizeException;
import dev.ingot.runtime.program.UsedByGeneratedCode;
import dev.ingot.runtime.program.ValueType;
import dev.ingot.runtime.state.NativeState;
import dev.ingot.runtime.thread.ThreadPool;
import dev.ingot.runtime.thread.Worker;
import dev.ingot.runtime.tuning.Tuner;
import dev.ingot.runtime.tuning.Tuning;
import dev.ingot.runtime.weights.Weights;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.DoubleConsumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * One call on a stream, through which generated code passes its tensors. A stream reuses one
 * instance for all its calls, so that a call with known shapes allocates nothing but its results.
 *
 * <pre>{@code
 * try (Call call = begin()) {
 *   call.input(0, x);
 *   call.run();
 *   return call.result(0);
 * }
 * }</pre>
 *
 * @hidden
 */
@UsedByGeneratedCode
public final class Call implements AutoCloseable {
  /** Stands for no output in {@link #runSequenceStep}. */
  static final int ALL_POSITIONS = -1;

  private final String name;
  private final ModelSignature signature;
  private final FairPool<Call> pool;
  private final Worker worker;
  private final Plans plans;
  private final Backend backend;

  /** The plans that compute only the last position of an output, by that output. */
  private final Map<Integer, Plans> lastPositionPlans = new HashMap<>();

  /** The innermost of the {@link #plans}, if the model has several segments. */
  private final @Nullable FlowPlans flow;

  private final Overlaps overlaps;
  private final Tensor[] inputs;
  private final Tensor[] outputs;

  // A method reference is a new object each time that it is evaluated.
  private final Runnable intoNewTensors = this::computeNew;
  private final Runnable intoGivenTensors = this::computeInto;
  private final Runnable endOfCall = this::endCall;

  /** Set only during a call, so that an idle stream lets its model be collected. */
  private @Nullable Model model;

  /** The layer of the {@link #plans} that pulls and pushes rows, if the model has tables. */
  private @Nullable LookupPlans lookups;

  private Events.@Nullable Recorded event;
  private @Nullable Runnable afterCall;
  private boolean succeeded;

  /** Starts a stream, which goes back to {@code pool} after each call. */
  Call(
      String name,
      ModelSignature signature,
      Backend backend,
      @Nullable FlowPlans flow,
      @Nullable ModelTables tables,
      FairPool<Call> pool,
      Worker worker) {
    this.name = name;
    this.signature = signature;
    this.pool = pool;
    this.flow = flow;
    this.backend = backend;
    this.worker = worker;
    this.overlaps = new Overlaps(signature);
    this.inputs = new Tensor[signature.inputs().size()];
    this.outputs = new Tensor[signature.outputs().size()];
    try {
      this.plans = onWorker(() -> signature.adapt(openPlans(backend, tables)));
    } catch (RuntimeException | Error failure) {
      worker.close();
      throw failure;
    }
    worker.betweenCalls(this::releaseIdleMemory);
  }

  private long releaseIdleMemory() {
    long soonest = plans.releaseIdleMemory();
    if (!lastPositionPlans.isEmpty()) {
      for (Plans variant : lastPositionPlans.values()) {
        soonest = Math.min(soonest, variant.releaseIdleMemory());
      }
    }
    return soonest;
  }

  private Plans openPlans(Backend backend, @Nullable ModelTables tables) {
    Supplier<Plans> open =
        () -> flow == null ? backend.open(this::record) : flow.open(this::record);
    if (tables == null) {
      return open.get();
    }
    lookups =
        new LookupPlans(tables.lookups(), tables.store(), signature.inputs(), outputs.length, open);
    return lookups;
  }

  /** Sets the input at {@code index}. */
  public void input(int index, Tensor tensor) {
    inputs[index] = tensor;
  }

  /** Sets the tensor into which {@link #runInto} writes the output at {@code index}. */
  public void output(int index, Tensor tensor) {
    outputs[index] = tensor;
  }

  /**
   * Runs the model into new tensors on the heap.
   *
   * @throws IngotException if an input does not fit
   */
  public void run() {
    signature.checkInputs(inputs);
    worker.run(intoNewTensors);
    succeeded = true;
  }

  /**
   * Runs the model into the tensors that {@link #output} has set.
   *
   * @throws IngotException if an input or an output does not fit. Nothing has been written then.
   */
  public void runInto() {
    signature.checkInputs(inputs);
    worker.run(intoGivenTensors);
    succeeded = true;
  }

  /** Returns the output at {@code index}, after a run. */
  public Tensor result(int index) {
    return outputs[index];
  }

  /** Gives the stream to the next caller, once work that an interrupt has left on it is over. */
  @Override
  public void close() {
    if (model != null) {
      worker.whenIdle(endOfCall);
    }
  }

  private void endCall() {
    if (event != null) {
      event.ended(Arrays.toString(inputs), succeeded);
      event = null;
    }
    model = null;
    Arrays.fill(inputs, null);
    Arrays.fill(outputs, null);
    if (lookups != null) {
      lookups.forget();
    }
    if (afterCall != null) {
      afterCall.run();
      afterCall = null;
    }
    pool.give(this);
  }

  void open(Model caller, Events.@Nullable Recorded recorded) {
    model = caller;
    event = recorded;
    succeeded = false;
  }

  /** Has {@code action} run once the stream is done with this call, even an interrupted one. */
  void afterCall(Runnable action) {
    afterCall = action;
  }

  /**
   * As {@link #run}, for a sequence.
   *
   * @param lastPositionOf an output that may come with only its last position
   */
  void runSequenceStep(int lastPositionOf) {
    signature.checkInputs(inputs);
    worker.run(() -> plansFor(lastPositionOf).run(inputs, outputs, null));
    succeeded = true;
  }

  private Plans plansFor(int lastPositionOf) {
    if (lastPositionOf == ALL_POSITIONS || lookups != null) {
      return plans;
    }
    Plans variant =
        lastPositionPlans.computeIfAbsent(
            lastPositionOf,
            output -> openForLastPosition(output).map(signature::adapt).orElse(null));
    return variant == null ? plans : variant;
  }

  private Optional<Plans> openForLastPosition(int output) {
    if (flow == null) {
      return backend.openVariant(() -> LastPosition.of(record(), output));
    }
    List<String> names =
        Objects.requireNonNull(model).branchResults(signature.outputs().get(output).name());
    return names.isEmpty()
        ? Optional.empty()
        : Optional.of(
            flow.sibling()
                .open((operands, kernels) -> LastPosition.of(record(operands, kernels), names)));
  }

  void inputs(Map<String, Tensor> named) {
    signature.orderInputs(named, inputs);
  }

  void outputs(Map<String, Tensor> named) {
    signature.orderOutputs(named, outputs);
  }

  void forTrainingStep(int padding, RowAccess rows) {
    if (lookups != null) {
      lookups.forTrainingStep(padding, rows);
    }
  }

  List<ValueType> outputTypes() {
    return ask(() -> plans.outputTypes(inputs));
  }

  List<PlanStep> steps() {
    return ask(() -> plans.steps(inputs));
  }

  /** Returns the steps that {@code planner} makes of each segment, or of the whole model. */
  List<PlanStep> steps(BiFunction<Optional<Segment>, Program, List<PlanStep>> planner) {
    List<PlanStep> planned =
        ask(
            () ->
                flow == null
                    ? planner.apply(Optional.empty(), record())
                    : flow.outline(
                        planInputs().values().toArray(Tensor[]::new),
                        (segment, program) -> planner.apply(Optional.of(segment), program)));
    return lookups == null ? planned : lookups.around(planned);
  }

  /** Runs the model, and returns the time of each of its {@link #steps}. */
  List<TimedStep> profile() {
    List<PlanStep> steps = steps();
    long[] nanos = new long[steps.size()];
    worker.run(() -> plans.run(inputs, outputs, nanos));
    succeeded = true;
    return IntStream.range(0, nanos.length)
        .mapToObj(i -> new TimedStep(steps.get(i), nanos[i]))
        .toList();
  }

  Tuning tune(Weights weights, DoubleConsumer progress) {
    return ask(
        () ->
            new Tuner(record(), weights, planInputs().values().toArray(Tensor[]::new))
                .run(progress));
  }

  /** Frees the plans and ends the worker, between two calls. */
  void retire() {
    try (worker) {
      worker.run(
          () -> {
            plans.close();
            lastPositionPlans.values().forEach(Plans::close);
            ThreadPool.stop();
          });
    }
  }

  private <T> T ask(Supplier<T> question) {
    signature.checkInputs(inputs);
    T answer = onWorker(question);
    succeeded = true;
    return answer;
  }

  private <T> T onWorker(Supplier<T> question) {
    AtomicReference<T> answer = new AtomicReference<>();
    worker.run(() -> answer.set(question.get()));
    return Objects.requireNonNull(answer.get());
  }

  private void computeNew() {
    plans.run(inputs, outputs, null);
  }

  private void computeInto() {
    if (flow == null) {
      signature.checkOutputs(outputs, plans.outputTypes(inputs));
    }
    overlaps.check(inputs, outputs);
    plans.run(inputs, outputs, null);
  }

  private Map<String, Tensor> planInputs() {
    return lookups == null ? signature.named(inputs) : lookups.planInputs(inputs);
  }

  private Program record() {
    return record(planInputs(), Objects.requireNonNull(model)::record);
  }

  private Program record(Map<String, Tensor> operands, Consumer<Recorder> kernels) {
    Map<String, ValueType> types = signature.symbolicTypes(operands);
    if (event != null) {
      event.planned();
    }
    Log.get().log(System.Logger.Level.DEBUG, () -> name + " makes a plan for " + types);
    try {
      return Recorder.record(types, kernels).withStates(statesAmong(operands.values()));
    } catch (UnmetSizeException e) {
      throw new IngotException(e.getMessage() + " for the inputs " + givenInputs(), e);
    } catch (ArithmeticException e) {
      throw new IngotException(
          "a size cannot be computed for the inputs " + givenInputs() + ": " + e.getMessage(), e);
    }
  }

  private static List<StateInput> statesAmong(Collection<Tensor> operands) {
    List<StateInput> states = new ArrayList<>();
    int index = 0;
    for (Tensor operand : operands) {
      if (operand.memory() instanceof NativeState state) {
        states.add(state.asInput(index));
      }
      index++;
    }
    return states;
  }

  private String givenInputs() {
    return signature.named(inputs).entrySet().stream()
        .map(input -> input.getKey() + ": " + input.getValue())
        .collect(Collectors.joining(", "));
  }
}
