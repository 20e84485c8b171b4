package dev.ingot.compiler;

import dev.ingot.runtime.LoadOptions;
import dev.ingot.tensor.Tensor;
import java.util.Map;
import java.util.function.DoubleConsumer;

/**
 * What a model is tuned for. Options are immutable, and each {@code with} method returns new ones.
 *
 * <pre>{@code
 * CompileOptions.defaults().withTuning(TuningOptions.defaults().withThreads(2))
 * }</pre>
 */
public final class TuningOptions {
  private final LoadOptions load;
  private final Map<String, Tensor> inputs;
  private final DoubleConsumer progress;

  private TuningOptions(LoadOptions load, Map<String, Tensor> inputs, DoubleConsumer progress) {
    this.load = load;
    this.inputs = Map.copyOf(inputs);
    this.progress = progress;
  }

  /** Returns the options for all cores, and seeded random inputs. */
  public static TuningOptions defaults() {
    return new TuningOptions(LoadOptions.defaults(), Map.of(), done -> {});
  }

  /** Sets the threads for each call. A model that is loaded with another number runs untuned. */
  public TuningOptions withThreads(int count) {
    return new TuningOptions(load.withThreads(count), inputs, progress);
  }

  /**
   * Sets the inputs to time the model on, whose symbolic sizes stay symbolic. One that is left out
   * is seeded random, and the report tells which sizes were assumed for it.
   */
  public TuningOptions withInputs(Map<String, Tensor> samples) {
    return new TuningOptions(load, samples, progress);
  }

  /** Sets what is told the share of the work that is done, from 0 to 1, on the model's thread. */
  public TuningOptions withProgress(DoubleConsumer listener) {
    return new TuningOptions(load, inputs, listener);
  }

  LoadOptions load() {
    return load;
  }

  Map<String, Tensor> inputs() {
    return inputs;
  }

  DoubleConsumer progress() {
    return progress;
  }
}
