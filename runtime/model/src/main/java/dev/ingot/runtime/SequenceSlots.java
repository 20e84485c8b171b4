package dev.ingot.runtime;

import dev.ingot.runtime.StateSpec.Update;
import dev.ingot.runtime.state.HeapState;
import dev.ingot.runtime.state.StateStore;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The tensors that one sequence holds for inputs of its model, and how calls change them. */
final class SequenceSlots implements AutoCloseable {
  private static final int NO_OUTPUT = -1;

  private final ModelSignature signature;
  private final Session session;

  /** By input. Null where calls bring the input. */
  private final @Nullable Slot[] slots;

  private final boolean[] feedsBack;

  private static final class Slot {
    final Update update;
    final int axis;
    final int output;
    final StateStore store;

    /** As stored, or null before the first call. */
    @Nullable Tensor value;

    Slot(Update update, int axis, int output, StateStore store) {
      this.update = update;
      this.axis = axis;
      this.output = output;
      this.store = store;
    }

    long length() {
      return value == null ? 0 : value.size(axis);
    }
  }

  SequenceSlots(ModelSignature signature, Session session, List<StateSpec> states) {
    this.signature = signature;
    this.session = session;
    slots = new Slot[signature.inputs().size()];
    feedsBack = new boolean[signature.outputs().size()];
    for (StateSpec state : states) {
      int input = signature.inputIndex(state.input());
      int output = signature.outputIndex(state.output());
      StateStore store =
          state.update() == Update.REPLACE
              ? session.newRecurrentStore(signature.inputs().get(input), output)
              : session.newStateStore(
                  signature.inputs().get(input),
                  state.update() == Update.APPEND ? state.axis() : StateSpec.NO_AXIS,
                  state.widened());
      slots[input] = new Slot(state.update(), state.axis(), output, store);
      feedsBack[output] = true;
    }
  }

  /** Tells whether an input is one of the model's states. */
  boolean isState(int input) {
    Slot slot = slots[input];
    return slot != null && slot.output != NO_OUTPUT;
  }

  boolean holds(int input) {
    return slots[input] != null;
  }

  /** Tells whether an output becomes state, and so is not the caller's. */
  boolean feedsBack(int output) {
    return feedsBack[output];
  }

  void set(int input, Tensor value) {
    Slot slot = slots[input];
    if (slot == null) {
      // Only the compiler knows whether the Java between a flow's segments reads an input.
      StateStore store =
          session.hasFlow()
              ? new HeapState(StateSpec.NO_AXIS)
              : session.newStateStore(
                  signature.inputs().get(input), StateSpec.NO_AXIS, /* widened= */ false);
      slot = new Slot(Update.KEEP, StateSpec.NO_AXIS, NO_OUTPUT, store);
      slots[input] = slot;
    }
    slot.value = slot.store.store(HeapState.copyOf(value));
  }

  Tensor get(int input) {
    Slot slot = slots[input];
    if (slot == null || slot.value == null) {
      throw new IngotException("input " + nameOf(input) + ": the sequence has no value for it");
    }
    return slot.store.load(slot.value);
  }

  /** Returns the positions in the first state that grows, or -1 if none does. */
  long length() {
    for (Slot slot : slots) {
      if (slot != null && slot.update == Update.APPEND) {
        return slot.length();
      }
    }
    return -1;
  }

  /** Takes the last {@code dropped} positions off each state that grows. */
  void drop(long dropped) {
    for (int input = 0; input < slots.length; input++) {
      Slot slot = slots[input];
      if (slot != null && slot.update == Update.REPLACE) {
        throw new IngotException(
            "the sequence can only be cut back to 0, as each call replaces " + nameOf(input));
      }
      if (slot != null && slot.update == Update.APPEND && slot.length() != length()) {
        throw new IngotException(
            "the sequence can only be cut back to 0, as %s has %d positions and not %d"
                .formatted(nameOf(input), slot.length(), length()));
      }
    }
    for (Slot slot : slots) {
      if (slot != null && slot.update == Update.APPEND && slot.value != null) {
        slot.value = slot.store.prefix(slot.value, slot.length() - dropped);
      }
    }
  }

  /** Forgets all that calls have appended or replaced. */
  void reset() {
    for (Slot slot : slots) {
      if (slot != null && slot.update != Update.KEEP) {
        slot.value = null;
      }
    }
  }

  /** Adds what it holds to the {@code inputs} that a call brings. */
  void complete(@Nullable Tensor[] inputs) {
    for (int input = 0; input < slots.length; input++) {
      Slot slot = slots[input];
      if (slot != null) {
        inputs[input] = slot.value;
      }
    }
    for (int input = 0; input < slots.length; input++) {
      Slot slot = slots[input];
      if (slot != null && slot.value == null) {
        if (slot.update == Update.KEEP) {
          throw new IngotException(
              "input %s: it stays the same in all calls, so set it before the first"
                  .formatted(nameOf(input)));
        }
        inputs[input] = slot.store.store(zeros(input, slot.axis, inputs));
      }
    }
  }

  /** Makes the results of a call the state, and leaves plain tensors in {@code outputs}. */
  void advance(Tensor[] inputs, Tensor[] outputs) {
    StateStore[] owners = new StateStore[outputs.length];
    for (Slot slot : slots) {
      if (slot != null && slot.output != NO_OUTPUT) {
        owners[slot.output] = slot.store;
      }
    }
    for (int output = 0; output < outputs.length; output++) {
      if (outputs[output].memory() instanceof StateStore store && !store.equals(owners[output])) {
        outputs[output] = store.load(outputs[output]);
      }
    }
    for (int input = 0; input < slots.length; input++) {
      Slot slot = slots[input];
      if (slot == null || slot.output == NO_OUTPUT) {
        continue;
      }
      Tensor result = outputs[slot.output];
      if (result.memory() instanceof StateStore) {
        slot.value = slot.store.commit(result);
      } else if (result.elementCount() == 0) {
        // Merged decoders give an empty dummy for what they have not changed.
        slot.value = inputs[input];
      } else {
        slot.value = slot.store.store(result);
      }
    }
  }

  @Override
  public void close() {
    Arrays.stream(slots).filter(Objects::nonNull).forEach(slot -> slot.store.close());
    Arrays.fill(slots, null);
  }

  /** A size that no other input names is taken for the batch, which is the first size of a call. */
  private Tensor zeros(int input, int emptyAxis, @Nullable Tensor[] inputs) {
    List<Axis> givenAxes = new ArrayList<>();
    List<Long> givenSizes = new ArrayList<>();
    for (int other = 0; other < inputs.length; other++) {
      List<Axis> axes = signature.inputs().get(other).axes();
      Tensor tensor = inputs[other];
      if (!isState(other) && tensor != null && tensor.rank() == axes.size()) {
        givenAxes.addAll(axes);
        Arrays.stream(tensor.shape()).forEach(givenSizes::add);
      }
    }
    TensorSpec spec = signature.inputs().get(input);
    long[] shape = new long[spec.axes().size()];
    for (int i = 0; i < shape.length; i++) {
      if (spec.axes().get(i) instanceof Axis.Fixed fixed) {
        shape[i] = fixed.size();
      } else if (i != emptyAxis) {
        int named = givenAxes.indexOf(spec.axes().get(i));
        shape[i] = givenSizes.isEmpty() ? 1 : givenSizes.get(Math.max(named, 0));
      }
    }
    return Tensor.zeros(spec.elementType(), shape);
  }

  private String nameOf(int input) {
    return signature.inputs().get(input).name();
  }
}
