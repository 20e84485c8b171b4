package dev.ingot.runtime;

import dev.ingot.runtime.gpu.GpuCode;
import dev.ingot.runtime.lookup.Lookups;
import dev.ingot.runtime.machine.TargetMachine;
import dev.ingot.runtime.program.UsedByGeneratedCode;
import dev.ingot.runtime.program.ValueType;
import dev.ingot.runtime.table.TableStore;
import dev.ingot.runtime.weights.Resources;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import java.lang.ref.Cleaner;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A compiled model. Generated classes extend it with a typed {@code load} and {@code run}. Any
 * number of threads may call one instance.
 *
 * <pre>{@code
 * try (Model model = Block.load()) {
 *   Tensor y = model.run(Map.of("x", x)).get("y");
 * }
 * }</pre>
 */
public abstract class Model extends ModelDefinition implements AutoCloseable {
  static final Cleaner CLEANER = Cleaner.create();

  private final ModelSignature signature;
  private final Session session;
  private final Cleaner.Cleanable cleanable;

  /**
   * Opens the weights and starts the workers. Kernels are recorded when shapes are known.
   *
   * @param version the {@link #VERSION} that the subclass was generated for
   * @param weightsResource the resource that holds the weights, relative to the subclass
   * @hidden
   */
  @UsedByGeneratedCode
  protected Model(
      int version,
      String weightsResource,
      List<TensorSpec> inputs,
      List<TensorSpec> outputs,
      LoadOptions options) {
    this(version, weightsResource, inputs, outputs, null, options);
  }

  /**
   * As the other constructor, for a model that runs on a GPU. Its {@link #record} still checks the
   * sizes of each new set of inputs, and is what runs if the model falls back to the CPU.
   *
   * @hidden
   */
  @UsedByGeneratedCode
  protected Model(
      int version,
      String weightsResource,
      List<TensorSpec> inputs,
      List<TensorSpec> outputs,
      @Nullable GpuCode gpu,
      LoadOptions options) {
    this(version, weightsResource, inputs, outputs, gpu, null, options);
  }

  /**
   * As the other constructors, for a model with tables or ragged inputs.
   *
   * @hidden
   */
  @UsedByGeneratedCode
  @SuppressWarnings("this-escape") // The checksums are constants, and the cleaner never calls it.
  protected Model(
      int version,
      String weightsResource,
      List<TensorSpec> inputs,
      List<TensorSpec> outputs,
      @Nullable GpuCode gpu,
      @Nullable Lookups lookups,
      LoadOptions options) {
    requireVersion(getClass(), version);
    Resources.tie(getClass(), checksums());
    this.signature = new ModelSignature(inputs, outputs, this::strings);
    ModelTables tables = lookups == null ? null : ModelTables.open(getClass(), lookups, options);
    try {
      this.session =
          new Session(getClass(), signature, weightsResource, gpu, flow(), tables, options);
    } catch (RuntimeException | Error failure) {
      try (tables) {
        throw failure;
      }
    }
    this.cleanable = CLEANER.register(this, session::close);
  }

  /**
   * Waits for a free stream, which is the caller's until it closes the call.
   *
   * @throws IngotException if the model is closed
   * @throws CancellationException if the thread is interrupted
   * @hidden
   */
  @UsedByGeneratedCode
  protected final Call begin() {
    return session.begin(this);
  }

  /**
   * Makes a call on a thread of the model's, as {@link #runAsync} describes.
   *
   * @param inputs the tensors that the call keeps in memory while it waits
   * @hidden
   */
  @UsedByGeneratedCode
  protected final <T> CompletableFuture<T> later(Supplier<T> call, Tensor... inputs) {
    return session.later(call, Arrays.asList(inputs));
  }

  /** Tells where the model runs: {@code host} or {@code cuda:N}. */
  public final String device() {
    return session.device();
  }

  /**
   * Returns the store of a model that has tables: the one that it was loaded with, or else an
   * embedded one that closes with the model. Rows that are loaded into it serve the next call.
   */
  public final Optional<TableStore> tables() {
    return session.tables();
  }

  /** Returns the name and the type of each input, in order. */
  public final List<TensorSpec> inputs() {
    return signature.inputs();
  }

  /** Returns the name and the type of each output, in order. */
  public final List<TensorSpec> outputs() {
    return signature.outputs();
  }

  /** Returns the inputs that take what outputs of the previous call gave, such as a KV cache. */
  public List<StateSpec> states() {
    return List.of();
  }

  /** Starts a sequence of calls, which keeps the {@link #states} between them. */
  public SequenceState newSequence() {
    return new SequenceState(this);
  }

  /**
   * As {@link #newSequence()}, with further recurrent state, whose names do not show the pairs.
   *
   * <pre>{@code
   * SequenceState sequence = model.newSequence(Map.of("memory", "rnn/Squeeze:0"));
   * }</pre>
   *
   * @param recurrent for each such input, the output that it takes from the previous call
   */
  public final SequenceState newSequence(Map<String, String> recurrent) {
    List<StateSpec> all = new ArrayList<>(states());
    all.removeIf(
        state -> recurrent.containsKey(state.input()) || recurrent.containsValue(state.output()));
    recurrent.forEach(
        (input, output) ->
            all.add(new StateSpec(input, output, StateSpec.Update.REPLACE, StateSpec.NO_AXIS)));
    return new SequenceState(this, all);
  }

  final ModelSignature signature() {
    return signature;
  }

  final Session session() {
    return session;
  }

  /**
   * Runs the model on inputs by name, and returns its outputs by name, in their order.
   *
   * @throws IngotException if an input is missing, is unknown or does not fit
   * @throws CancellationException if the thread is interrupted. The interrupt stays set, and the
   *     model touches none of the call's tensors from then on.
   */
  public final Map<String, Tensor> run(Map<String, Tensor> inputs) {
    Map<String, Tensor> results = new LinkedHashMap<>();
    try (Call call = begin()) {
      call.inputs(inputs);
      call.run();
      for (int i = 0; i < outputs().size(); i++) {
        results.put(outputs().get(i).name(), call.result(i));
      }
    }
    return Collections.unmodifiableMap(results);
  }

  /**
   * Runs the model on inputs by name, and writes each output into the tensor of its name. For
   * shapes that the model has met, this allocates nothing.
   *
   * <pre>{@code
   * Tensor y = Tensor.zeros(ElementType.F32, model.outputShapes(inputs).get("y"));
   * model.run(inputs, Map.of("y", y));
   * }</pre>
   *
   * @throws IngotException if a tensor is missing, is unknown or does not fit, or if an output is
   *     read-only or shares memory with another tensor of the call. Nothing has been written then.
   * @throws CancellationException if the thread is interrupted before any output is written
   */
  public final void run(Map<String, Tensor> inputs, Map<String, Tensor> outputs) {
    try (Call call = begin()) {
      call.inputs(inputs);
      call.outputs(outputs);
      call.runInto();
    }
  }

  /**
   * Starts {@link #run(Map)} and returns at once. The inputs must stay unchanged until the future
   * completes. It fails where {@code run} would throw, and with a {@link
   * java.util.concurrent.RejectedExecutionException} if {@linkplain LoadOptions#withQueueLimit the
   * queue is full}. Cancelling it drops the call and lets go of its inputs. Callbacks run on the
   * model's threads, so give slow ones an executor.
   *
   * <pre>{@code
   * model.runAsync(Map.of("x", x)).thenAccept(outputs -> reply(outputs.get("y")));
   * }</pre>
   */
  public final CompletableFuture<Map<String, Tensor>> runAsync(Map<String, Tensor> inputs) {
    Map<String, Tensor> given = new LinkedHashMap<>(inputs);
    return session.later(() -> run(given), given.values());
  }

  /**
   * Tells the shape of each output for inputs of these shapes. Only a model that branches, loops or
   * has sizes that depend on data is run for that, and its answer holds for these very inputs.
   */
  public final Map<String, long[]> outputShapes(Map<String, Tensor> inputs) {
    Map<String, long[]> shapes = new LinkedHashMap<>();
    try (Call call = begin()) {
      call.inputs(inputs);
      List<ValueType> types = call.outputTypes();
      for (int i = 0; i < types.size(); i++) {
        shapes.put(outputs().get(i).name(), types.get(i).shape().toArray());
      }
    }
    return Collections.unmodifiableMap(shapes);
  }

  /** Tells which steps would run for inputs of these shapes on this processor. */
  public final List<PlanStep> plan(Map<String, Tensor> inputs) {
    try (Call call = begin()) {
      call.inputs(inputs);
      return session.queries().plan(call);
    }
  }

  /**
   * Tells which steps would run for inputs of these shapes on a fixed processor, with so many
   * threads for each call. The answer is the same on every machine, and ignores tuning. A GPU model
   * is planned for a GPU of 128 multiprocessors beside that processor.
   *
   * @throws IngotException if an input does not fit, or the number of threads is out of range
   */
  public final List<PlanStep> plan(Map<String, Tensor> inputs, Cpu cpu, int threads) {
    TargetMachine machine = cpu.with(LoadOptions.defaults().withThreads(threads).threads());
    try (Call call = begin()) {
      call.inputs(inputs);
      return session.queries().plan(call, machine);
    }
  }

  /** Runs the model once, and tells how long each step of {@link #plan} took. */
  public final List<TimedStep> profile(Map<String, Tensor> inputs) {
    try (Call call = begin()) {
      call.inputs(inputs);
      return call.profile();
    }
  }

  /**
   * Waits for running calls and for those that {@link #runAsync} has accepted, then frees the
   * native memory and threads. Later calls throw.
   */
  @Override
  public final void close() {
    session.close();
    cleanable.clean();
  }
}
