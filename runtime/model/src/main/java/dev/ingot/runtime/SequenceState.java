package dev.ingot.runtime;

import dev.ingot.runtime.program.UsedByGeneratedCode;
import dev.ingot.runtime.state.HeapState;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import java.lang.ref.Cleaner;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Semaphore;
import java.util.stream.IntStream;

/**
 * One sequence of calls to a model that has {@linkplain Model#states state}, such as a KV cache or
 * a recurrent layer's. It keeps that state, so a call takes only the other inputs and gives only
 * the other outputs. A KV cache starts empty and grows in place, and other state starts as zeros. A
 * call that fails or is interrupted leaves the state as it was.
 *
 * <p>Any number of sequences share one model, on any threads.
 *
 * <pre>{@code
 * try (SequenceState sequence = model.newSequence()) {
 *   Tensor logits = sequence.run(Map.of("input_ids", prompt)).get("logits");
 *   logits = sequence.run(Map.of("input_ids", nextToken)).get("logits");
 *   sequence.truncate(prompt.size(1));
 * }
 * }</pre>
 */
public class SequenceState implements AutoCloseable {
  private final Model model;
  private final ModelSignature signature;
  private final SequenceSlots slots;

  /** Taken while a stream uses the state, which an interrupted call does after it has thrown. */
  private final Semaphore idle = new Semaphore(1);

  private final Cleaner.Cleanable cleanable;
  private long calls;
  private boolean closed;

  /**
   * Starts a sequence with the model's own states.
   *
   * @hidden
   */
  @UsedByGeneratedCode
  protected SequenceState(Model model) {
    this(model, model.states());
  }

  @SuppressWarnings("this-escape") // The cleaner never calls it.
  SequenceState(Model model, List<StateSpec> states) {
    this.model = model;
    signature = model.signature();
    slots = new SequenceSlots(signature, model.session(), states);
    cleanable = Model.CLEANER.register(this, release(slots, idle));
  }

  /**
   * Runs the model on the inputs that the sequence does not hold, and returns the outputs that are
   * no state, in their order.
   *
   * @throws IngotException if an input is missing, is unknown, is held or does not fit
   */
  public final synchronized Map<String, Tensor> run(Map<String, Tensor> inputs) {
    Tensor[] outputs = call(ordered(inputs), Call.ALL_POSITIONS);
    Map<String, Tensor> results = new LinkedHashMap<>();
    for (int i = 0; i < outputs.length; i++) {
      if (!slots.feedsBack(i)) {
        results.put(signature.outputs().get(i).name(), outputs[i]);
      }
    }
    return Collections.unmodifiableMap(results);
  }

  /**
   * As {@link #run}, but returns only the last position of one output, along the axis before its
   * last. For a batch of one, the model then skips the work for the others, such as a prompt's
   * logits.
   */
  public final synchronized Tensor runLast(Map<String, Tensor> inputs, String output) {
    int index = signature.outputIndex(output);
    int axis = signature.outputs().get(index).axes().size() - 2;
    if (axis < 0 || slots.feedsBack(index)) {
      throw new IngotException(
          "output %s: expected positions and their values, but it is %s"
              .formatted(output, axis < 0 ? signature.outputs().get(index).type() : "a state"));
    }
    Tensor result = call(ordered(inputs), index)[index];
    return result.size(axis) > 1 ? HeapState.slice(result, axis, result.size(axis) - 1, 1) : result;
  }

  /**
   * As {@link #run}, with the inputs and the outputs that are no state in their order.
   *
   * @hidden
   */
  @UsedByGeneratedCode
  protected final synchronized Tensor[] runInOrder(Tensor... given) {
    requireOpen();
    Tensor[] inputs = new Tensor[signature.inputs().size()];
    for (int i = 0, next = 0; i < inputs.length; i++) {
      if (!slots.isState(i)) {
        inputs[requireBrought(i)] = given[next++];
      }
    }
    Tensor[] outputs = call(inputs, Call.ALL_POSITIONS);
    return IntStream.range(0, outputs.length)
        .filter(i -> !slots.feedsBack(i))
        .mapToObj(i -> outputs[i])
        .toArray(Tensor[]::new);
  }

  /** As {@link Model#profile}, for the next call. The sequence does not advance. */
  public final synchronized List<TimedStep> profile(Map<String, Tensor> inputs) {
    try (Call call = begin(ordered(inputs))) {
      return call.profile();
    }
  }

  /**
   * Copies a value for a state, or for any other input that is to be the same in all later calls.
   *
   * @throws IngotException if the model has no such input, or the value does not fit it
   */
  public final synchronized void set(String input, Tensor value) {
    int index = signature.inputIndex(input);
    signature.checkInput(index, value);
    awaitIdle();
    slots.set(index, value);
  }

  /** Returns a copy of what the next call would get for an input that the sequence holds. */
  public final synchronized Tensor get(String input) {
    awaitIdle();
    return slots.get(signature.inputIndex(input));
  }

  /** Returns the positions in the KV cache, or for a model without one the number of calls. */
  public final synchronized long length() {
    requireOpen();
    long positions = slots.length();
    return positions < 0 ? calls : positions;
  }

  /**
   * Cuts the sequence back to an earlier {@link #length}, as if the later positions had never come.
   *
   * @throws IngotException if it is shorter, or if it has recurrent state and the length is not 0
   */
  public final synchronized void truncate(long length) {
    awaitIdle();
    if (length < 0 || length > length()) {
      throw new IngotException(
          "a sequence of length %d cannot be cut back to %d".formatted(length(), length));
    }
    if (length == 0) {
      slots.reset();
    } else if (length < length()) {
      slots.drop(length() - length);
    }
    calls = length;
  }

  /** Frees the state. The model stays open. */
  @Override
  public final synchronized void close() {
    closed = true;
    cleanable.clean();
  }

  private static Runnable release(SequenceSlots slots, Semaphore idle) {
    return () -> {
      idle.acquireUninterruptibly();
      slots.close();
    };
  }

  private Tensor[] ordered(Map<String, Tensor> named) {
    requireOpen();
    Tensor[] inputs = new Tensor[signature.inputs().size()];
    named.forEach((name, tensor) -> inputs[requireBrought(signature.inputIndex(name))] = tensor);
    return inputs;
  }

  private int requireBrought(int input) {
    if (slots.holds(input)) {
      throw new IngotException(
          "input %s: the sequence holds it, so a call does not take it; set changes it"
              .formatted(signature.inputs().get(input).name()));
    }
    return input;
  }

  private Tensor[] call(Tensor[] inputs, int lastPositionOf) {
    Tensor[] outputs = new Tensor[signature.outputs().size()];
    try (Call call = begin(inputs)) {
      call.runSequenceStep(lastPositionOf);
      for (int i = 0; i < outputs.length; i++) {
        outputs[i] = call.result(i);
      }
    }
    slots.advance(inputs, outputs);
    calls++;
    return outputs;
  }

  /** Adds the state to {@code inputs}, and takes a stream for them. */
  private Call begin(Tensor[] inputs) {
    awaitIdle();
    slots.complete(inputs);
    Call call = model.begin();
    idle.acquireUninterruptibly();
    call.afterCall(idle::release);
    for (int i = 0; i < inputs.length; i++) {
      call.input(i, inputs[i]);
    }
    return call;
  }

  private void awaitIdle() {
    requireOpen();
    idle.acquireUninterruptibly();
    idle.release();
  }

  private void requireOpen() {
    if (closed) {
      throw new IngotException("the sequence is closed");
    }
  }
}
