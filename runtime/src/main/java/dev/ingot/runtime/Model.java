package dev.ingot.runtime;

import dev.ingot.runtime.program.Program;
import dev.ingot.runtime.program.Recorder;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import java.util.List;
import java.util.Map;

/** A compiled model, which generated classes extend. */
@SuppressWarnings("DoNotCallSuggester")
public abstract class Model implements AutoCloseable {
  /** The version of the surface between generated code and this runtime. */
  public static final int VERSION = 1;

  private final Signature signature;

  protected Model(
      int version,
      String weightsResource,
      List<TensorSpec> inputs,
      List<TensorSpec> outputs,
      LoadOptions options) {
    this.signature = new Signature(inputs, outputs);
  }

  /** Records the model's kernels for one set of input shapes. */
  protected abstract void record(Recorder k);

  protected final List<Tensor> call(Tensor... inputs) {
    throw withoutBackEnd(Recorder.record(signature.check(inputs), this::record));
  }

  public final List<TensorSpec> inputs() {
    return signature.inputs();
  }

  public final List<TensorSpec> outputs() {
    return signature.outputs();
  }

  public final Map<String, Tensor> run(Map<String, Tensor> inputs) {
    return signature.named(call(signature.ordered(inputs)));
  }

  public final List<PlanStep> plan(Map<String, Tensor> inputs) {
    throw withoutBackEnd(Recorder.record(signature.check(signature.ordered(inputs)), this::record));
  }

  @Override
  public final void close() {}

  private static IngotException withoutBackEnd(Program program) {
    return new IngotException("no back end can run the " + program.nodes().size() + " kernels");
  }
}
