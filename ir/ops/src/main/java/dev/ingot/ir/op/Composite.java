package dev.ingot.ir.op;

import static dev.ingot.ir.op.Unary.ABS;
import static dev.ingot.ir.op.Unary.COS;
import static dev.ingot.ir.op.Unary.SIGMOID;
import static dev.ingot.ir.op.Unary.SIN;

import dev.ingot.ir.type.TensorType;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/**
 * Functions of one float that are formulas over {@link Unary} ops and {@link Binary} arithmetic.
 * Evaluation, the gradient and each back end's code follow from the formula, so an entry here is a
 * whole op.
 *
 * <p>The back ends expand the formula, and no pass does. An activation such as {@code x / (|x| +
 * 1)} reads its operand twice, so as plain nodes it could not be a post-op.
 */
public enum Composite implements UnaryFunction {
  SOFTSIGN(x -> x.over(x.then(ABS).plus(1))),
  SWISH("alpha", 1, (x, alpha) -> x.times(x.times(alpha).then(SIGMOID))),
  TAN(x -> x.then(SIN).over(x.then(COS))),
  THRESHOLDED_RELU("alpha", 1, (x, alpha) -> x.gate(x.plus(-alpha)));

  private static final Formula X = Formula.given(0, TensorType.of(ElementType.F32));

  private final List<Attribute<Float>> parameters;
  private final BiFunction<Formula, List<Float>, Formula> formula;
  private final Signature signature;

  Composite(UnaryOperator<Formula> formula) {
    this(List.of(), (x, values) -> formula.apply(x));
  }

  Composite(String parameter, float fallback, BiFunction<Formula, Float, Formula> formula) {
    this(
        List.of(Attribute.optional(parameter, Codec.REAL, fallback)),
        (x, values) -> formula.apply(x, values.get(0)));
  }

  Composite(List<Attribute<Float>> parameters, BiFunction<Formula, List<Float>, Formula> formula) {
    this.parameters = parameters;
    this.formula = formula;
    this.signature = Signature.elementwise(parameters);
  }

  /** A part of the formula, and its slope times the gradient of the whole. */
  private record Sloped(Formula value, Formula slope) {}

  /** Expands a {@code call} of this op on {@code x} into other ops, for any kind of value. */
  public <T> T expand(
      OpCall call, T x, Function<Float, T> literal, BiFunction<OpCall, List<T>, T> apply) {
    return formula(call).build(List.of(x), literal, apply);
  }

  /** Returns what a {@code call} of this op computes from its one given value. */
  public Formula formula(OpCall call) {
    return formula.apply(X, parameters.stream().map(call::get).toList());
  }

  @Override
  public List<Attribute<Float>> parameters() {
    return parameters;
  }

  @Override
  public Signature signature() {
    return signature;
  }

  @Override
  public TensorType infer(Inference in) {
    return in.expectReals();
  }

  @Override
  public Tensor evaluate(Evaluation in) {
    return expand(
        in.call(),
        in.operand(0),
        number -> Tensor.scalar(number).cast(in.operand(0).elementType()),
        OpCall::evaluate);
  }

  /** A pointwise gradient is only a factor, so the chain rule may as well run forward. */
  @Override
  public Optional<Formula> gradient(Derivation in) {
    Sloped x = new Sloped(in.operand(0), in.gradient());
    return Optional.of(
        expand(in.call(), x, value -> new Sloped(Formula.of(value), Formula.ZERO), Composite::chain)
            .slope());
  }

  private static Sloped chain(OpCall call, List<Sloped> operands) {
    List<Formula> values = operands.stream().map(Sloped::value).toList();
    Formula result = Formula.call(call, values);
    return new Sloped(
        result,
        IntStream.range(0, values.size())
            .filter(i -> !operands.get(i).slope().isZero())
            .mapToObj(i -> new Derivation(call, values, result, operands.get(i).slope(), i))
            .map(derivation -> call.op().gradient(derivation).orElseThrow())
            .filter(slope -> !slope.isZero())
            .reduce(Formula::plus)
            .orElse(Formula.ZERO));
  }
}
