package dev.ingot.runtime.jit;

import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Composite;
import dev.ingot.ir.op.Lowered;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.PostOp;
import dev.ingot.ir.op.Unary;
import dev.ingot.tensor.ElementType;
import java.util.List;
import java.util.stream.Stream;

/**
 * What a JIT kernel does with a result in registers: it applies post-ops and stores the outcome.
 * The JIT kernel's first addresses are those of the result and the operands.
 *
 * @param type {@code f32}, {@code bool}, or an 8-bit type at whose bounds the values stop
 * @param operands those of the post-ops
 */
public record Epilogue(
    ElementType type, Strides result, List<PostOp> postOps, List<Input> operands) {

  /**
   * An operand of a post-op.
   *
   * @param type {@code f32}, or for a binary function an 8-bit type that becomes one
   * @param strides by which its columns are adjacent or all one float
   */
  public record Input(ElementType type, Strides strides) {
    Input withinLine() {
      return new Input(type, strides.withinLine());
    }
  }

  /** Tells whether epilogues have code for a function of floats. */
  public static boolean computes(OpCall call) {
    if (call.op() instanceof Unary function) {
      return Functions.has(function);
    }
    if (call.op() instanceof Binary function) {
      return Functions.has(function);
    }
    return call.op() == Lowered.AFFINE
        || (call.op() instanceof Composite composite && FormulaCode.has(composite.formula(call)));
  }

  /** Returns the epilogue that only stores floats. */
  public static Epilogue storing(Strides result) {
    return new Epilogue(ElementType.F32, result, List.of(), List.of());
  }

  /** Returns this epilogue after one more post-op, which has no operand. */
  public Epilogue after(PostOp first) {
    return new Epilogue(
        type, result, Stream.concat(Stream.of(first), postOps.stream()).toList(), operands);
  }

  /**
   * Returns this epilogue after one more function, whose operand's address follows the result's.
   */
  public Epilogue after(Binary function, Strides operand) {
    return after(PostOp.binary(function, false), operand);
  }

  /** Returns this epilogue after one more post-op, whose operand's address follows the result's. */
  public Epilogue after(PostOp first, Strides operand) {
    return new Epilogue(
            type,
            result,
            postOps,
            Stream.concat(Stream.of(new Input(ElementType.F32, operand)), operands.stream())
                .toList())
        .after(first);
  }

  /** Returns the epilogue of a single row that is seen as lines of so many columns. */
  public Epilogue inLinesOf(long columns) {
    return new Epilogue(
        type,
        result.inLinesOf(columns),
        postOps,
        operands.stream()
            .map(operand -> new Input(operand.type(), operand.strides().inLinesOf(columns)))
            .toList());
  }

  /** See {@link Strides#withinLine}. */
  public Epilogue withinLine() {
    return new Epilogue(
        type, result.withinLine(), postOps, operands.stream().map(Input::withinLine).toList());
  }
}
