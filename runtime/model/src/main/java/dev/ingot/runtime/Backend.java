package dev.ingot.runtime;

import dev.ingot.runtime.flow.Segment;
import dev.ingot.runtime.program.Program;
import dev.ingot.runtime.state.HeapState;
import dev.ingot.runtime.state.StateStore;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import java.util.Optional;
import java.util.function.Supplier;
import org.jetbrains.annotations.ApiStatus;

/**
 * What runs one loaded model. It owns what the model's streams share, such as packed weights.
 *
 * @hidden
 */
@ApiStatus.Internal
public interface Backend extends AutoCloseable {
  /** Returns where the model runs, as the IR prints it: {@code host} or {@code cuda:N}. */
  String device();

  /**
   * Starts a stream on the calling thread, which alone may use it.
   *
   * @param recorder records the model for the inputs of the stream's current call
   */
  Plans open(Supplier<Program> recorder);

  /** As the other {@code open}, for one segment of a model that has several. */
  default Plans open(Segment segment, Supplier<Program> recorder) {
    return open(recorder);
  }

  /** As {@code open}, for a program that a pass has made of the model's. */
  default Optional<Plans> openVariant(Supplier<Program> recorder) {
    return Optional.empty();
  }

  /**
   * Returns the memory for one state of a sequence. Its stored tensors are inputs of later calls.
   *
   * @param axis along which calls append to the state, or {@link StateSpec#NO_AXIS}
   * @param widened as in {@link StateSpec}
   */
  default StateStore newStateStore(ElementType type, int axis, boolean widened) {
    return new HeapState(axis);
  }

  /** As {@link #newStateStore}, for a state that the output at this place replaces in each call. */
  default StateStore newRecurrentStore(ElementType type, int output) {
    return new HeapState(StateSpec.NO_AXIS);
  }

  /** Returns a value that a loop reads and does not change, in the form that its segments take. */
  default Tensor invariant(Tensor value) {
    return value;
  }

  /** Frees what the streams shared, after the last of them is closed. */
  @Override
  void close();
}
