package dev.ingot.ir.op;

import dev.ingot.ir.type.TensorType;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Numbers;
import dev.ingot.tensor.Tensor;
import java.util.List;
import java.util.Optional;

/**
 * The functions of one element that each back end implements itself, with at most two attributes.
 */
public enum Unary implements UnaryFunction {
  RELU,
  SIGMOID,
  TANH,
  HARDSWISH,
  HARDSIGMOID(List.of(real("alpha", 0.2f), real("beta", 0.5f))),
  SILU,
  LEAKY_RELU(List.of(real("alpha", 0.01f))),
  CLIP(List.of(real("min", Float.NEGATIVE_INFINITY), real("max", Float.POSITIVE_INFINITY))),
  GELU,
  GELU_TANH,
  ELU(List.of(real("alpha", 1))),
  SOFTPLUS,
  MISH,
  ABS,
  NEG,
  SIGN,
  EXP,
  LOG,
  SQRT,
  RECIPROCAL,
  ERF,
  FLOOR,
  CEIL,
  ROUND,
  /** The nearest value that an {@code f16} holds, as an {@code f32}. */
  ROUND_F16,
  /** The nearest value that a {@code bf16} holds, as an {@code f32}. */
  ROUND_BF16,
  SIN,
  COS,
  NOT;

  private final List<Attribute<Float>> parameters;
  private final Signature signature;

  Unary() {
    this(List.of());
  }

  Unary(List<Attribute<Float>> parameters) {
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
        switch (this) {
          case NOT -> ElementTypes.TRUTH;
          case RELU, ABS, NEG, SIGN -> ElementTypes.NUMBERS;
          case ROUND_F16, ROUND_BF16 -> ElementTypes.FLOAT;
          default -> ElementTypes.REALS;
        });
  }

  @Override
  public Tensor evaluate(Evaluation in) {
    Tensor x = in.operand(0);
    if (!x.elementType().isFloat()) {
      return in.fromLongs(i -> onInteger(x.getLong(i), x.elementType().isUnsigned()));
    }
    double a = parameter(in.call(), 0);
    double b = parameter(in.call(), 1);
    return in.fromDoubles(i -> onFloat(x.getDouble(i), a, b));
  }

  private long onInteger(long x, boolean unsigned) {
    return switch (this) {
      case RELU -> unsigned ? x : Math.max(x, 0);
      case ABS -> unsigned ? x : Math.abs(x);
      case NEG -> -x;
      case SIGN -> unsigned && x < 0 ? 1 : Long.signum(x);
      case NOT -> 1 - x;
      default -> throw new IllegalStateException(this + " takes no integers");
    };
  }

  private double onFloat(double x, double a, double b) {
    return switch (this) {
      case RELU -> Math.max(x, 0);
      case SIGMOID -> sigmoid(x);
      case TANH -> Math.tanh(x);
      case HARDSWISH -> x * clamp(x / 6 + 0.5, 0, 1);
      case HARDSIGMOID -> clamp(a * x + b, 0, 1);
      case SILU -> x * sigmoid(x);
      case LEAKY_RELU -> x < 0 ? a * x : x;
      case CLIP -> clamp(x, a, b);
      case GELU -> x / 2 * (1 + erf(x / Math.sqrt(2)));
      case GELU_TANH ->
          x / 2 * (1 + Math.tanh(Math.sqrt(2 / Math.PI) * (x + 0.044715 * x * x * x)));
      case ELU -> x < 0 ? a * Math.expm1(x) : x;
      case SOFTPLUS -> softplus(x);
      case MISH -> x * Math.tanh(softplus(x));
      case ABS -> Math.abs(x);
      case NEG -> -x;
      case SIGN -> Math.signum(x);
      case EXP -> Math.exp(x);
      case LOG -> Math.log(x);
      case SQRT -> Math.sqrt(x);
      case RECIPROCAL -> 1 / x;
      case ERF -> erf(x);
      case FLOOR -> Math.floor(x);
      case CEIL -> Math.ceil(x);
      case ROUND -> Math.rint(x);
      case ROUND_F16 -> Numbers.roundToHalf(ElementType.F16, x);
      case ROUND_BF16 -> Numbers.roundToHalf(ElementType.BF16, x);
      case SIN -> Math.sin(x);
      case COS -> Math.cos(x);
      case NOT -> 1 - x;
    };
  }

  @Override
  public Optional<Formula> gradient(Derivation in) {
    Formula x = in.operand(0);
    Formula y = in.result();
    Formula g = in.gradient();
    float a = parameter(in.call(), 0);
    float b = parameter(in.call(), 1);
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
          case ROUND_F16, ROUND_BF16 -> g;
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
