package dev.ingot.runtime;

import dev.ingot.runtime.flow.Flow;
import dev.ingot.runtime.gpu.GpuCode;
import dev.ingot.runtime.lookup.Lookups;
import dev.ingot.runtime.lookup.RowAccess;
import dev.ingot.runtime.machine.TargetMachine;
import dev.ingot.runtime.program.Recorder;
import dev.ingot.runtime.program.UsedByGeneratedCode;
import dev.ingot.runtime.program.ValueType;
import dev.ingot.runtime.table.TableStore;
import dev.ingot.runtime.tuning.Tuning;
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
import java.util.function.Consumer;
import java.util.function.DoubleConsumer;
import java.util.function.Supplier;
import org.jetbrains.annotations.ApiStatus;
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
public abstract class Model implements AutoCloseable {
  /**
   * The version of the surface between generated code and this runtime.
   *
   * @hidden
   */
  @ApiStatus.Internal public static final int VERSION = 5;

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
   * Refuses a class that was generated for another runtime. Generated code calls this before it
   * uses anything that this runtime might lack.
   *
   * @hidden
   */
  @UsedByGeneratedCode
  protected static void requireVersion(Class<?> model, int version) {
    if (version < VERSION) {
      throw new IngotException(
          "%s was compiled by an older Ingot: it needs version %d of the runtime's interface, but this is version %d. Compile its jar again with `ingot compile OLD.jar -o NEW.jar`"
              .formatted(model.getName(), version, VERSION));
    }
    if (version > VERSION) {
      throw new IngotException(
          "%s was compiled by a newer Ingot: it needs version %d of the runtime's interface, but this is version %d. Upgrade dev.ingot:ingot-runtime"
              .formatted(model.getName(), version, VERSION));
    }
  }

  /**
   * Returns the checksum of each resource that the class was compiled with, by its name. The
   * constructor calls this.
   *
   * @hidden
   */
  @UsedByGeneratedCode
  protected Map<String, Long> checksums() {
    return Map.of();
  }

  /**
   * Returns the strings that the model's constants hold by their positions here. The constructor
   * calls this.
   *
   * @hidden
   */
  @UsedByGeneratedCode
  protected List<String> strings() {
    return List.of("");
  }

  /**
   * Joins strings that a class could not hold as a constant each. The {@code pieces} together have
   * each string's length, a colon, and the string.
   *
   * @hidden
   */
  @UsedByGeneratedCode
  protected static List<String> unpack(String... pieces) {
    String packed = String.join("", pieces);
    List<String> strings = new ArrayList<>();
    for (int at = 0; at < packed.length(); ) {
      int start = packed.indexOf(':', at) + 1;
      at = start + Integer.parseInt(packed, at, start - 1, 10);
      strings.add(packed.substring(start, at));
    }
    return List.copyOf(strings);
  }

  /**
   * Records the kernels for one set of input shapes. Several threads may be in it at once.
   *
   * @hidden
   */
  @UsedByGeneratedCode
  protected void record(Recorder k) {
    throw new IllegalStateException(getClass().getName() + " has a flow instead of one plan");
  }

  /**
   * Returns the code of a call, if the model branches, loops or has sizes that depend on data. It
   * takes the place of {@link #record}. The constructor calls this.
   *
   * @hidden
   */
  @UsedByGeneratedCode
  protected @Nullable Consumer<Flow> flow() {
    return null;
  }

  /**
   * Names the values that the branches of a flow compute only to give them as {@code output}.
   *
   * @hidden
   */
  @UsedByGeneratedCode
  protected List<String> branchResults(String output) {
    return List.of();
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

  final SequenceSlots newSlots(List<StateSpec> states) {
    return new SequenceSlots(signature, session, states);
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
    runStep(inputs, outputs, 0, RowAccess.DIRECT);
  }

  /**
   * As {@link #run(Map, Map)}, for a step of training. The last {@code padding} examples only fill
   * up the batch, so nothing is pushed for them.
   *
   * @hidden
   */
  @ApiStatus.Internal
  public final void runStep(
      Map<String, Tensor> inputs, Map<String, Tensor> outputs, int padding, RowAccess rows) {
    try (Call call = begin()) {
      call.inputs(inputs);
      call.outputs(outputs);
      call.forStep(padding, rows);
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
      return session.plan(call, getClass());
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
      return session.plan(call, machine);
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
   * Times the ways to run the model on these inputs, which takes seconds. The compiler stores the
   * resulting choices in a jar; this instance goes on as before.
   *
   * @param progress is told the share that is done, from 0 to 1, on the model's thread
   * @throws IngotException if the model runs on a GPU
   * @hidden
   */
  @ApiStatus.Internal
  public final Tuning tune(Map<String, Tensor> inputs, DoubleConsumer progress) {
    try (Call call = begin()) {
      call.inputs(inputs);
      return session.tune(call, progress);
    }
  }

  /**
   * Plans ahead of time for the likeliest machines, and returns resources by their names beside the
   * class. The model runs on the CPU, without tables or offload.
   *
   * @param shapes the shape of each input, in their order
   * @param budget the most bytes that they may have together
   * @hidden
   */
  @ApiStatus.Internal
  public final Map<String, byte[]> precompile(List<long[]> shapes, long budget) {
    try {
      return session.precompile(
          getClass(), Recorder.record(signature.inputTypes(shapes), this::record), budget);
    } catch (IngotException | ArithmeticException refusedSizes) {
      // A call of these sizes will say why, and other sizes may well run.
      return Map.of();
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
