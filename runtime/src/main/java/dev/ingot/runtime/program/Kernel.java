package dev.ingot.runtime.program;

import dev.ingot.runtime.shape.Permutation;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.IngotException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * An operation and the chain of post-ops that follows it. Any operation takes any chain: what a
 * back end cannot fuse runs as further steps. Nothing is recorded until {@link #as} is called.
 *
 * <pre>{@code
 * Value y = k.conv(x, w, b, window, 1).then(ADD, x).then(RELU).as("y");
 * }</pre>
 */
@UsedByGeneratedCode
public final class Kernel {
  private final Consumer<Node> recording;
  private final Operation operation;

  /** Built late, so that a fault in one is reported under the kernel's name. */
  private final List<Supplier<PostOp>> chain = new ArrayList<>();

  Kernel(Consumer<Node> recording, Operation operation) {
    this.recording = recording;
    this.operation = operation;
  }

  /** Applies {@code f} to the running value. */
  public Kernel then(Unary f, float... parameters) {
    float[] given = parameters.clone();
    return append(() -> PostOp.Apply.of(f, given));
  }

  /**
   * Applies a formula to the running value, which is {@code f32}. Plans list it as {@code name}.
   */
  public Kernel then(String name, Formula formula) {
    return append(() -> new PostOp.Evaluate(name, formula));
  }

  /** Computes {@code f(running, other)}, where {@code other} broadcasts into the running value. */
  public Kernel then(Binary f, Value other) {
    return append(() -> new PostOp.Combine(f, other, false));
  }

  /** Computes {@code f(other, running)}, where {@code other} broadcasts into the running value. */
  public Kernel thenReversed(Binary f, Value other) {
    return append(() -> new PostOp.Combine(f, other, true));
  }

  /** Transposes the running value, so that later operands and the result have the new axes. */
  public Kernel thenTransposed(int... perm) {
    int[] axes = perm.clone();
    return append(() -> new PostOp.Transpose(Permutation.of(axes)));
  }

  /** Converts the running value as {@link Recorder#cast} does. */
  public Kernel thenCast(ElementType type) {
    return append(() -> new PostOp.Cast(type));
  }

  /** Quantizes the running value as {@link Recorder#quantize} does. */
  public Kernel thenQuantize(Value scale, Value zeroPoint) {
    return append(() -> new PostOp.Quantize(scale, zeroPoint));
  }

  /**
   * Records the kernel and returns its result.
   *
   * @throws IngotException naming the node, if its operands do not fit together
   */
  public Value as(String name) {
    return as(name, name);
  }

  /** As the other method, for a node whose label in messages is not the name of its value. */
  public Value as(String name, String label) {
    try {
      List<PostOp> postOps = chain.stream().map(Supplier::get).toList();
      ValueType type = operation.resultType();
      for (PostOp postOp : postOps) {
        type = postOp.resultType(type);
      }
      Value result = new Value(name, type, new Origin.Computed());
      recording.accept(new Node(operation, postOps, result, label));
      return result;
    } catch (IngotException fault) {
      throw new IngotException("node " + label + ": " + fault.getMessage(), fault);
    }
  }

  private Kernel append(Supplier<PostOp> postOp) {
    chain.add(postOp);
    return this;
  }
}
