package dev.ingot.patterns.rule;

import static dev.ingot.patterns.rule.Arguments.Kind.ATTRIBUTE;
import static dev.ingot.patterns.rule.Arguments.Kind.VALUE;

import dev.ingot.ir.graph.Node;
import dev.ingot.ir.list.Lists;
import dev.ingot.ir.op.AttributeValue;
import dev.ingot.ir.op.Attributes;
import dev.ingot.ir.op.Matmul;
import dev.ingot.ir.op.Movement;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.TypeException;
import dev.ingot.ir.view.Permutation;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import java.util.stream.IntStream;

/** What a replacement may compute besides ops. A {@link TypeException} from one is a near miss. */
enum RuleFunction {
  /** {@code per_output(c, k)}: {@code c} as a vector over the output channels of {@code k}. */
  PER_OUTPUT(in -> new Channels(in.value(1)).perOutput(in.value(0)), VALUE, VALUE, VALUE),

  /**
   * {@code per_weight(c, k)}: {@code c} by output channel, shaped to broadcast against the weights
   * of {@code k}.
   */
  PER_WEIGHT(in -> new Channels(in.value(1)).perWeight(in.value(0)), VALUE, VALUE, VALUE),

  /**
   * {@code per_result(c, k)}: {@code c} by output channel, shaped to broadcast against the result
   * of {@code k}.
   */
  PER_RESULT(in -> new Channels(in.value(1)).perResult(in.value(0)), VALUE, VALUE, VALUE),

  /** {@code per_feature(c, x)}: {@code c} as a vector over the last axis of {@code x}. */
  PER_FEATURE(RuleFunction::perFeature, VALUE, VALUE, VALUE),

  /** {@code untranspose(c, perm)}: what {@code perm} would transpose into {@code c}. */
  UNTRANSPOSE(RuleFunction::untranspose, VALUE, VALUE, ATTRIBUTE),

  /** {@code bias(k)}: the bias of a kernel with weights, or zeros. */
  BIAS(in -> new Channels(in.value(0)).bias(), VALUE, VALUE),

  /**
   * {@code mix(v, w)}: the weights {@code v} of a 1 × 1 convolution, applied to rows of {@code w}.
   */
  MIX(in -> Mixing.of(in.value(0), in.value(1), in), VALUE, VALUE, VALUE),

  /** {@code subsample(x, s)}: the pixels of {@code x} that {@code s} reads, as slices. */
  SUBSAMPLE(in -> PixelAccess.subsample(in.value(0), in.value(1)), VALUE, VALUE, VALUE),

  /**
   * {@code strided(k, s)}: the convolution {@code k}, computing only the pixels that {@code s}
   * reads.
   */
  STRIDED(in -> PixelAccess.strided(in.value(0), in.value(1)), VALUE, VALUE, VALUE),

  /** {@code shape(x)}: the sizes of {@code x}. */
  SHAPE(in -> Attributes.SHAPE.encode(in.value(0).type().shape()), ATTRIBUTE, VALUE),

  /** {@code number(c)}: the one element of a constant. */
  NUMBER(RuleFunction::number, ATTRIBUTE, VALUE),

  /** {@code constant(a)}: a number that an attribute holds, as a value. */
  CONSTANT(in -> Node.literal(in.attribute(0, Matmul.SCALE)), VALUE, ATTRIBUTE),

  /** {@code swap_last(x)}: the permutation that exchanges the last two axes of {@code x}. */
  SWAP_LAST(RuleFunction::swapLast, ATTRIBUTE, VALUE),

  /** {@code compose(p, q)}: the permutation {@code p} and then {@code q}. */
  COMPOSE(RuleFunction::compose, ATTRIBUTE, ATTRIBUTE, ATTRIBUTE),

  /** {@code inverse(p)}: the permutation that undoes {@code p}. */
  INVERSE(
      in -> Movement.PERM.encode(Permutation.of(permutation(in, 0)).inverse().toList()),
      ATTRIBUTE,
      ATTRIBUTE),

  /**
   * {@code source_axis(a, p)}: the axis that the permutation {@code p} turns into axis {@code a}.
   */
  SOURCE_AXIS(RuleFunction::sourceAxis, ATTRIBUTE, ATTRIBUTE, ATTRIBUTE),

  /**
   * {@code regrouped_shape(r)}: the shape for a reshape {@code r} that goes before its
   * transposition.
   */
  REGROUPED_SHAPE(in -> Attributes.SHAPE.encode(regrouping(in).shape()), ATTRIBUTE, VALUE),

  /** {@code regrouped_perm(r)}: the permutation that follows {@code regrouped_shape(r)}. */
  REGROUPED_PERM(in -> Movement.PERM.encode(regrouping(in).perm()), ATTRIBUTE, VALUE),

  /** {@code unrepeated(r)}: the shape of the reshape {@code r}, with each repeated head once. */
  UNREPEATED(RuleFunction::unrepeated, ATTRIBUTE, VALUE),

  /** {@code permute_pads(pads, perm)}: the same pads, for the axes after a transposition. */
  PERMUTE_PADS(RuleFunction::permutePads, ATTRIBUTE, ATTRIBUTE, ATTRIBUTE),

  /** {@code add_pads(outer, window)}: a window's pads, plus the spatial ones of a {@code pad}. */
  ADD_PADS(RuleFunction::addPads, ATTRIBUTE, ATTRIBUTE, ATTRIBUTE);

  private final Function<Arguments, Object> body;
  private final Arguments.Kind result;
  private final List<Arguments.Kind> parameters;

  RuleFunction(
      Function<Arguments, Object> body, Arguments.Kind result, Arguments.Kind... parameters) {
    this.body = body;
    this.result = result;
    this.parameters = List.of(parameters);
  }

  /** Returns a {@link Node} or an {@link AttributeValue}, as {@link #result} says. */
  Object apply(Arguments in) {
    return body.apply(in);
  }

  Arguments.Kind result() {
    return result;
  }

  List<Arguments.Kind> parameters() {
    return parameters;
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }

  private static Node perFeature(Arguments in) {
    expect(in.value(1).type().rank() > 0, in.value(1) + " has no last axis");
    return Channels.vector(in.value(0), in.value(1).type().size(-1));
  }

  private static Node untranspose(Arguments in) {
    Node value = in.value(0);
    List<Integer> perm = permutation(in, 1);
    expect(value.type().rank() <= perm.size(), value + " has more axes than " + perm);
    if (value.type().rank() == 0) {
      return value;
    }
    Node aligned = Node.call(OpCall.reshape(Dim.toRank(value.type().shape(), perm.size())), value);
    return Node.call(OpCall.transpose(Permutation.of(perm).inverse().toList()), aligned);
  }

  private static AttributeValue number(Arguments in) {
    Node value = in.value(0);
    return KnownOperands.valueOf(value, in)
        .filter(tensor -> tensor.elementCount() == 1)
        .map(tensor -> fittingFloat(value, tensor))
        .map(tensor -> new AttributeValue.RealValue((float) tensor.getDouble(0)))
        .orElseThrow(() -> new TypeException(value + " is not one constant number"));
  }

  /** An attribute is a float, which would cost an {@code f64} its last digits. */
  private static Tensor fittingFloat(Node value, Tensor number) {
    expect(
        number.elementType() != ElementType.STRING
            && (number.elementType() != ElementType.F64
                || number.getDouble(0) == (float) number.getDouble(0)),
        "no f32 is exactly " + value);
    return number;
  }

  private static AttributeValue swapLast(Arguments in) {
    int rank = in.value(0).type().rank();
    expect(rank >= 2, in.value(0) + " has no two axes to swap");
    return Movement.PERM.encode(Permutation.swapLast(rank).toList());
  }

  /** An empty permutation is the default of {@code x_perm}, and moves nothing. */
  private static AttributeValue compose(Arguments in) {
    List<Integer> first = permutation(in, 0);
    List<Integer> second = permutation(in, 1);
    if (first.isEmpty() || second.isEmpty()) {
      return Movement.PERM.encode(Lists.concat(first, second));
    }
    expect(first.size() == second.size(), first + " and " + second + " differ in rank");
    return Movement.PERM.encode(Lists.pick(first, second));
  }

  private static AttributeValue sourceAxis(Arguments in) {
    int axis = in.attribute(0, Attributes.AXIS);
    List<Integer> perm = permutation(in, 1);
    expect(axis >= 0 && axis < perm.size(), perm + " has no axis " + axis);
    return Attributes.AXIS.encode(perm.get(axis));
  }

  private static Regrouping regrouping(Arguments in) {
    return Regrouping.of(in.value(0))
        .orElseThrow(() -> new TypeException(in.value(0) + " cannot go before a transposition"));
  }

  private static AttributeValue unrepeated(Arguments in) {
    return Attributes.SHAPE.encode(
        HeadLayout.unrepeated(in.value(0))
            .orElseThrow(() -> new TypeException(in.value(0) + " repeats no heads")));
  }

  private static AttributeValue permutePads(Arguments in) {
    List<Dim> pads = in.attribute(0, Attributes.PADS);
    List<Integer> perm = permutation(in, 1);
    expect(pads.size() == 2 * perm.size(), pads + " and " + perm + " differ in rank");
    return Attributes.PADS.encode(
        Lists.concat(Lists.pick(pads, perm), Lists.pick(Lists.from(pads, perm.size()), perm)));
  }

  private static AttributeValue addPads(Arguments in) {
    List<Dim> outer = in.attribute(0, Attributes.PADS);
    List<Dim> window = in.attribute(1, Attributes.PADS);
    int rank = outer.size() / 2;
    expect(
        rank > 2 && (window.isEmpty() || window.size() == outer.size() - 4),
        outer + " do not suit a window");
    List<Dim> spatial = Lists.concat(outer.subList(2, rank), Lists.from(outer, rank + 2));
    return Attributes.PADS.encode(
        window.isEmpty()
            ? spatial
            : IntStream.range(0, window.size())
                .mapToObj(i -> spatial.get(i).plus(window.get(i)))
                .toList());
  }

  private static List<Integer> permutation(Arguments in, int index) {
    List<Integer> perm = in.attribute(index, Movement.PERM);
    expect(Permutation.isValid(perm), perm + " is no permutation");
    return perm;
  }

  private static void expect(boolean holds, String cause) {
    if (!holds) {
      throw new TypeException(cause);
    }
  }
}
