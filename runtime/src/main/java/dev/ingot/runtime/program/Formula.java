package dev.ingot.runtime.program;

import dev.ingot.tensor.ElementType;
import org.jetbrains.annotations.ApiStatus;

/**
 * A function of one float, stated as an expression. Unlike a chain of post-ops, it may read its
 * argument more than once.
 *
 * <pre>{@code
 * Formula softsign = Formula.x().then(DIV, Formula.x().then(ABS).then(ADD, Formula.of(1)));
 * }</pre>
 */
@UsedByGeneratedCode
public sealed interface Formula {
  /** Returns the argument. */
  static Formula x() {
    return new Argument();
  }

  static Formula of(float value) {
    return new Constant(value);
  }

  /** Applies {@code f}, which takes floats, to this. */
  default Formula then(Unary f, float... parameters) {
    PostOp.Apply function = PostOp.Apply.of(f, parameters);
    Operands.require(f.accepts(ElementType.F32), "%s does not take floats", f);
    return new Apply(function, this);
  }

  /** Computes {@code f(this, right)}, which gives floats. */
  default Formula then(Binary f, Formula right) {
    Operands.require(
        f.accepts(ElementType.F32) && f.resultType(ElementType.F32) == ElementType.F32,
        "%s does not give floats",
        f);
    return new Combine(f, this, right);
  }

  /** See {@link #x}. */
  @ApiStatus.Internal
  record Argument() implements Formula {}

  /** A number. */
  @ApiStatus.Internal
  record Constant(float value) implements Formula {}

  /** A function of one formula. */
  @ApiStatus.Internal
  record Apply(PostOp.Apply function, Formula operand) implements Formula {}

  /** A function of two formulas. */
  @ApiStatus.Internal
  record Combine(Binary function, Formula left, Formula right) implements Formula {}
}
