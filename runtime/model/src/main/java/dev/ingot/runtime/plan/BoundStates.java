package dev.ingot.runtime.plan;

import dev.ingot.runtime.offheap.Span;
import dev.ingot.runtime.schedule.Schedule;
import dev.ingot.runtime.schedule.StateStorage;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.shape.SizeValues;
import dev.ingot.runtime.state.NativeState;
import dev.ingot.tensor.Tensor;
import java.util.IdentityHashMap;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The inputs and outputs of a binding that stay in a sequence's buffers, and where those lie. */
final class BoundStates {
  private final Schedule schedule;
  private final SizeValues sizes;

  /** The input that each buffer holds. */
  private final IdentityHashMap<StateStorage, Integer> inputs = new IdentityHashMap<>();

  private final @Nullable Span[] spans;
  private boolean moved;

  BoundStates(Schedule schedule, SizeValues sizes) {
    this.schedule = schedule;
    this.sizes = sizes;
    spans = new Span[schedule.inputs().size()];
    for (int i = 0; i < spans.length; i++) {
      if (schedule.inputs().get(i).storage() instanceof StateStorage storage) {
        inputs.put(storage, i);
      }
    }
  }

  boolean isEmpty() {
    return inputs.isEmpty();
  }

  boolean holdsInput(int input) {
    return schedule.inputs().get(input).storage() instanceof StateStorage;
  }

  boolean holdsOutput(int output) {
    return schedule.outputs().get(output).storage() instanceof StateStorage storage
        && storage.keeps(output);
  }

  /** Returns by how many bytes {@link #arrange} would grow the buffers. */
  long growth(Tensor[] tensors) {
    long bytes = 0;
    for (int i = 0; i < spans.length; i++) {
      if (schedule.inputs().get(i).storage() instanceof StateStorage storage) {
        bytes += Math.max(0, sizes.of(storage.symBytes()) - buffer(tensors[i]).bytes());
      }
    }
    return bytes;
  }

  /** Gives each buffer the capacity that the steps expect, and tells whether any lies elsewhere. */
  boolean arrange(Tensor[] tensors) {
    for (int i = 0; i < spans.length; i++) {
      if (schedule.inputs().get(i).storage() instanceof StateStorage storage) {
        Span span = buffer(tensors[i]).arrange(tensors[i], sizes.of(storage.capacity()));
        moved |= !span.equals(spans[i]);
        spans[i] = span;
      }
    }
    // This is a field, so that a move before a failure is reported by the next call.
    boolean any = moved;
    moved = false;
    return any;
  }

  Span span(StateStorage storage) {
    return Objects.requireNonNull(spans[inputOf(storage)]);
  }

  /** Returns an output that it {@linkplain #holdsOutput holds}, in the buffer of its input. */
  Tensor result(int output, Tensor[] tensors) {
    StepOperand result = schedule.outputs().get(output);
    return buffer(tensors[inputOf((StateStorage) result.storage())])
        .tensor(result.shape().toArray());
  }

  private int inputOf(StateStorage storage) {
    return Objects.requireNonNull(inputs.get(storage));
  }

  private static NativeState buffer(Tensor stored) {
    return (NativeState) stored.memory();
  }
}
