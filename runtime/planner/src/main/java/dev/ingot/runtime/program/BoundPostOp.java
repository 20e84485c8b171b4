package dev.ingot.runtime.program;

import dev.ingot.ir.op.Attribute;
import dev.ingot.ir.op.Attributes;
import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Conversion;
import dev.ingot.ir.op.Movement;
import dev.ingot.ir.op.Op;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.PostOp;
import dev.ingot.ir.view.Permutation;
import dev.ingot.tensor.ElementType;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/**
 * A post-op with its operands: values while it is recorded, and places in memory once it is
 * lowered.
 *
 * @param operands all but the running value
 */
public record BoundPostOp<T>(PostOp postOp, List<T> operands) {
  /** Returns a call whose first operand is the running value. */
  public static <T> BoundPostOp<T> of(OpCall call, List<T> others) {
    return new BoundPostOp<>(new PostOp(call, 1 + others.size(), 0), others);
  }

  /** Returns {@code function(running, other)}. */
  public static <T> BoundPostOp<T> binary(Binary function, T other) {
    return binary(function, other, false);
  }

  /** Returns a function of two operands, with {@code other} on the left if {@code reversed}. */
  public static <T> BoundPostOp<T> binary(Binary function, T other, boolean reversed) {
    return new BoundPostOp<>(PostOp.binary(function, reversed), List.of(other));
  }

  public OpCall call() {
    return postOp.call();
  }

  public Op op() {
    return postOp.op();
  }

  public boolean reversed() {
    return postOp.reversed();
  }

  /** Returns the operand of a binary post-op. */
  public T other() {
    return operands.get(0);
  }

  public <V> V get(Attribute<V> attribute) {
    return call().get(attribute);
  }

  /** Tells whether this converts to {@code type}, truncating and wrapping. */
  public boolean casts(ElementType type) {
    return op() instanceof Conversion && op() == Conversion.CAST && get(Attributes.TYPE) == type;
  }

  /** Returns the order of axes that this gives the running value, if it is a transposition. */
  public Optional<Permutation> transposition() {
    return op() instanceof Movement
        ? Optional.of(Permutation.of(get(Movement.PERM)))
        : Optional.empty();
  }

  /** Returns the same post-op on other operands. */
  public <U> BoundPostOp<U> map(Function<T, U> change) {
    return new BoundPostOp<>(postOp, operands.stream().map(change).toList());
  }
}
