package dev.ingot.runtime;

import dev.ingot.runtime.plan.Step;
import dev.ingot.runtime.program.Recorder;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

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
  /** The version of the surface between generated code and this runtime. */
  public static final int VERSION = 1;

  private static final Cleaner CLEANER = Cleaner.create();

  private final Signature signature;
  private final Session session;
  private final Cleaner.Cleanable cleanable;

  /**
   * Opens the weights and starts the workers. Kernels are recorded when shapes are known.
   *
   * @param version the {@link #VERSION} that the subclass was generated for
   * @param weightsResource a resource in {@link WeightFormat}, relative to the subclass
   */
  @SuppressWarnings("this-escape") // The cleaner only watches this object, and never calls it.
  protected Model(
      int version,
      String weightsResource,
      List<TensorSpec> inputs,
      List<TensorSpec> outputs,
      LoadOptions options) {
    if (version > VERSION) {
      throw new IngotException(
          "%s was compiled by a newer Ingot: it needs version %d of the runtime's interface, but this is version %d"
              .formatted(getClass().getName(), version, VERSION));
    }
    this.signature = new Signature(inputs, outputs);
    this.session = new Session(getClass(), weightsResource, options);
    this.cleanable = CLEANER.register(this, session::close);
  }

  /** Records the kernels for one set of input shapes. Several threads may be in it at once. */
  protected abstract void record(Recorder k);

  /**
   * Runs the model on its inputs in order, and returns new tensors on the heap.
   *
   * @throws IngotException if an input does not fit, or the model is closed
   */
  protected final List<Tensor> call(Tensor... inputs) {
    // The copy keeps a caller from swapping a tensor after it has been checked.
    Tensor[] tensors = inputs.clone();
    try {
      return session.run(signature.check(tensors), this::record, tensors, null);
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  public final List<TensorSpec> inputs() {
    return signature.inputs();
  }

  public final List<TensorSpec> outputs() {
    return signature.outputs();
  }

  /**
   * Runs the model on inputs by name, and returns its outputs by name, in their order.
   *
   * @throws IngotException if an input is missing, is unknown or does not fit
   */
  public final Map<String, Tensor> run(Map<String, Tensor> inputs) {
    return signature.named(call(signature.ordered(inputs)));
  }

  /** Tells which steps would run for inputs of these shapes on this processor. */
  public final List<PlanStep> plan(Map<String, Tensor> inputs) {
    try {
      return session.steps(signature.check(signature.ordered(inputs)), this::record).stream()
          .map(Model::describe)
          .toList();
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  /** Runs the model once, and tells how long each step of {@link #plan} took. */
  public final List<TimedStep> profile(Map<String, Tensor> inputs) {
    List<PlanStep> steps = plan(inputs);
    long[] nanos = new long[steps.size()];
    Tensor[] tensors = signature.ordered(inputs);
    try {
      session.run(signature.check(tensors), this::record, tensors, nanos);
    } finally {
      Reference.reachabilityFence(this);
    }
    return IntStream.range(0, nanos.length)
        .mapToObj(i -> new TimedStep(steps.get(i), nanos[i]))
        .toList();
  }

  /** Waits for running calls, then frees the native memory and threads. Later calls throw. */
  @Override
  public final void close() {
    session.close();
    cleanable.clean();
  }

  private static PlanStep describe(Step step) {
    return new PlanStep(
        step.node(),
        step.kind(),
        step.implementation(),
        step.postOps(),
        step.result().layout().toString(),
        step.operations(),
        step.bytes());
  }
}
