package dev.ingot.ir.op;

import dev.ingot.ir.type.TensorType;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import java.util.List;
import java.util.Optional;
import java.util.function.DoubleUnaryOperator;
import java.util.function.LongUnaryOperator;
import org.jspecify.annotations.Nullable;

/** The functions of one element that each back end spells itself, with at most two attributes. */
public enum Unary implements Elementwise {
  RELU(x -> Math.max(x, 0), x -> Math.max(x, 0)),
  SIGMOID(Unary::sigmoid),
  TANH(Math::tanh),
  HARDSWISH(x -> x * clamp(x / 6 + 0.5, 0, 1)),
  HARDSIGMOID((x, a, b) -> clamp(a * x + b, 0, 1), real("alpha", 0.2f), real("beta", 0.5f)),
  SILU(x -> x * sigmoid(x)),
  LEAKY_RELU((x, a, b) -> x < 0 ? a * x : x, real("alpha", 0.01f)),
  CLIP(Unary::clamp, real("min", Float.NEGATIVE_INFINITY), real("max", Float.POSITIVE_INFINITY)),
  GELU(x -> x / 2 * (1 + erf(x / Math.sqrt(2)))),
  GELU_TANH(x -> x / 2 * (1 + Math.tanh(Math.sqrt(2 / Math.PI) * (x + 0.044715 * x * x * x)))),
  ELU((x, a, b) -> x < 0 ? a * Math.expm1(x) : x, real("alpha", 1)),
  SOFTPLUS(Unary::softplus),
  MISH(x -> x * Math.tanh(softplus(x))),
  ABS(Math::abs, Math::abs),
  NEG(x -> -x, x -> -x),
  SIGN(Math::signum, Long::signum),
  EXP(Math::exp),
  LOG(Math::log),
  SQRT(Math::sqrt),
  RECIPROCAL(x -> 1 / x),
  ERF(Unary::erf),
  FLOOR(Math::floor),
  CEIL(Math::ceil),
  ROUND(Math::rint),
  SIN(Math::sin),
  COS(Math::cos),
  NOT(x -> 1 - x, x -> 1 - x);

  /** A function of an element and the op's two attributes. */
  private interface Parameterized {
    double apply(double x, double a, double b);
  }

  private final Parameterized onFloats;
  private final @Nullable LongUnaryOperator onIntegers;
  private final List<Attribute<Float>> parameters;
  private final Signature signature;

  Unary(DoubleUnaryOperator onFloats) {
    this((x, a, b) -> onFloats.applyAsDouble(x), null, List.of());
  }

  Unary(DoubleUnaryOperator onFloats, LongUnaryOperator onIntegers) {
    this((x, a, b) -> onFloats.applyAsDouble(x), onIntegers, List.of());
  }

  Unary(Parameterized onFloats, Attribute<Float> a) {
    this(onFloats, null, List.of(a));
  }

  Unary(Parameterized onFloats, Attribute<Float> a, Attribute<Float> b) {
    this(onFloats, null, List.of(a, b));
  }

  Unary(
      Parameterized onFloats,
      @Nullable LongUnaryOperator onIntegers,
      List<Attribute<Float>> parameters) {
    this.onFloats = onFloats;
    this.onIntegers = onIntegers;
    this.parameters = parameters;
    this.signature = Signature.elementwise(parameters);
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
    return in.expectElement(
        0,
        this == NOT
            ? ElementTypes.TRUTH
            : onIntegers == null ? ElementTypes.FLOAT : ElementTypes.NUMBERS);
  }

  @Override
  public Tensor evaluate(Evaluation in) {
    Tensor x = in.operand(0);
    LongUnaryOperator exact = onIntegers;
    if (exact != null && x.elementType() != ElementType.F32) {
      return in.fromLongs(i -> exact.applyAsLong(x.getLong(i)));
    }
    double a = parameters.isEmpty() ? 0 : in.get(parameters.get(0));
    double b = parameters.size() < 2 ? 0 : in.get(parameters.get(1));
    return in.fromDoubles(i -> onFloats.apply(x.getDouble(i), a, b));
  }

  @Override
  public Optional<Formula> gradient(Derivation in) {
    Formula x = in.operand(0);
    Formula y = in.result();
    Formula g = in.gradient();
    float a = parameters.isEmpty() ? 0 : in.get(parameters.get(0));
    float b = parameters.size() < 2 ? 0 : in.get(parameters.get(1));
    return Optional.of(
        switch (this) {
          case RELU -> g.gate(y);
          case SIGMOID -> g.times(y).times(y.from(1));
          case TANH -> g.times(y.squared().from(1));
          case HARDSWISH ->
              g.times(x.times(1 / 3.0).plus(-0.5).gate(x.from(3)).plus(1)).gate(x.plus(3));
          case HARDSIGMOID -> g.times(a).gate(y).gate(y.from(1));
          case SILU -> g.times(x.minus(y).plus(1).times(x.then(SIGMOID)));
          case LEAKY_RELU -> g.times(Formula.of(1 - a).gate(x).plus(a));
          case CLIP -> g.gate(x.plus(-a)).gate(x.from(b));
          case GELU ->
              g.times(
                  x.times(Math.sqrt(0.5))
                      .then(ERF)
                      .plus(1)
                      .times(0.5)
                      .plus(
                          x.squared()
                              .times(-0.5)
                              .then(EXP)
                              .times(x)
                              .times(1 / Math.sqrt(2 * Math.PI))));
          case GELU_TANH -> g.times(geluTanhSlope(x));
          case ELU -> g.minus(g.gate(x)).times(y.plus(a)).plus(g.gate(x));
          case SOFTPLUS -> g.times(x.then(SIGMOID));
          case MISH -> {
            Formula t = x.then(SOFTPLUS).then(TANH);
            yield g.times(t.squared().from(1).times(x.then(SILU)).plus(t));
          }
          case ABS -> g.gate(x).minus(g.gate(x.then(NEG)));
          case NEG -> g.then(NEG);
          case EXP -> g.times(y);
          case LOG -> g.over(x);
          case SQRT -> g.over(y).times(0.5);
          case RECIPROCAL -> g.times(y).times(y).then(NEG);
          case ERF -> g.times(x.squared().then(NEG).then(EXP).times(2 / Math.sqrt(Math.PI)));
          case SIN -> g.times(x.then(COS));
          case COS -> g.times(x.then(SIN)).then(NEG);
          case SIGN, FLOOR, CEIL, ROUND, NOT -> Formula.ZERO;
        });
  }

  /** The function is {@code x * sigmoid(u)}, where {@code u} is a cubic of {@code x}. */
  private static Formula geluTanhSlope(Formula x) {
    double c = 2 * Math.sqrt(2 / Math.PI);
    Formula s = x.squared().times(0.044715 * c).plus(c).times(x).then(SIGMOID);
    return x.squared().times(3 * 0.044715 * c).plus(c).times(x).times(s.from(1)).plus(1).times(s);
  }

  private static Attribute<Float> real(String name, float fallback) {
    return Attribute.optional(name, Codec.REAL, fallback);
  }

  private static double clamp(double x, double low, double high) {
    return Math.min(Math.max(x, low), high);
  }

  private static double sigmoid(double x) {
    return 1 / (1 + Math.exp(-x));
  }

  static double softplus(double x) {
    return Math.max(x, 0) + Math.log1p(Math.exp(-Math.abs(x)));
  }

  /** Sums the series of positive terms 2x (2x²)ⁿ / (2n + 1)!!, which cannot cancel. */
  private static double erf(double x) {
    if (!(Math.abs(x) < 6)) {
      return Math.signum(x);
    }
    double sum = 0;
    double term = x;
    for (int n = 1; Math.abs(term) > 1e-17 * Math.abs(sum); n++) {
      sum += term;
      term *= 2 * x * x / (2 * n + 1);
    }
    return 2 / Math.sqrt(Math.PI) * Math.exp(-x * x) * sum;
  }
}
