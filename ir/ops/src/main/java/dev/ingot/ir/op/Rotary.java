package dev.ingot.ir.op;

import dev.ingot.ir.list.Lists;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.TensorType;
import dev.ingot.tensor.Tensor;
import java.util.List;
import java.util.Optional;

/** The rotary position embedding, or RoPE. */
public enum Rotary implements Op {
  /**
   * {@code rotary(x, cos, sin)} is {@code x * cos + quarterTurn(x) * sin} on as much of the last
   * axis as {@code cos} covers, and {@code x} on the rest. A quarter turn makes {@code (-b, a)} of
   * each pair {@code (a, b)}, whose members lie in the two halves, or side by side if {@link
   * #INTERLEAVED}.
   */
  ROTARY;

  public static final Attribute<Boolean> INTERLEAVED =
      Attribute.optional("interleaved", Codec.FLAG, false);

  @Override
  public Signature signature() {
    return Signature.of(3, INTERLEAVED).reading(List.of(Attributes.X_PERM));
  }

  @Override
  public TensorType infer(Inference in) {
    TensorType x = in.expectFloats();
    for (int i = 0; i < 3; i++) {
      in.expectRank(i, 1, Tensor.MAX_RANK);
    }
    Dim rotated = in.type(1).size(-1);
    in.expectEqual(rotated, in.type(2).size(-1), () -> "a sine for each cosine, but " + in.all());
    in.expectEqual(rotated, rotated.floorDiv(2).times(2), () -> "pairs, but " + in.operand(1));
    in.expectAtLeast(x.size(-1), rotated, () -> "no more angles than features, but " + in.all());
    in.expectBroadcastInto(1, x.withSize(-1, rotated));
    in.expectBroadcastInto(2, x.withSize(-1, rotated));
    return x;
  }

  @Override
  public Tensor evaluate(Evaluation in) {
    Tensor x = in.operand(0);
    long[] angles = in.shape();
    int last = angles.length - 1;
    int width = (int) angles[last];
    int rotated = (int) in.operand(1).size(in.operand(1).rank() - 1);
    angles[last] = rotated;
    Tensor cos = Offsets.broadcast(in.operand(1), angles);
    Tensor sin = Offsets.broadcast(in.operand(2), angles);
    int apart = in.get(INTERLEAVED) ? 1 : rotated / 2;
    return in.fromDoubles(
        i -> {
          int feature = i % width;
          if (feature >= rotated) {
            return x.getDouble(i);
          }
          int angle = i / width * rotated + feature;
          double turned =
              feature / apart % 2 == 0 ? -x.getDouble(i + apart) : x.getDouble(i - apart);
          return x.getDouble(i) * cos.getDouble(angle) + turned * sin.getDouble(angle);
        });
  }

  @Override
  public Optional<Formula> definition(OpCall call, List<Formula> operands) {
    Formula x = operands.get(0);
    Formula part = start(x, operands.get(1));
    return Optional.of(
        withRest(
            part.times(operands.get(1)).plus(quarterTurn(call, part).times(operands.get(2))), x));
  }

  @Override
  public Optional<Formula> gradient(Derivation in) {
    Formula cos = in.operand(1);
    Formula part = start(in.operand(0), cos);
    Formula g = start(in.gradient(), cos);
    return Optional.of(
        switch (in.target()) {
          case 0 ->
              withRest(
                  g.times(cos).minus(quarterTurn(in.call(), g.times(in.operand(2)))),
                  in.gradient());
          case 1 -> g.times(part);
          default -> g.times(quarterTurn(in.call(), part));
        });
  }

  /** Returns the features of {@code x} that have an angle. */
  private static Formula start(Formula x, Formula cos) {
    return x.sliced(x.rank() - 1, Dim.ZERO, cos.size(-1), 1);
  }

  private static Formula withRest(Formula start, Formula whole) {
    int last = whole.rank() - 1;
    Dim rest = whole.size(last).minus(start.size(last));
    return rest.is(0) ? start : joined(last, start, whole.sliced(last, start.size(last), rest, 1));
  }

  private static Formula quarterTurn(OpCall call, Formula x) {
    Dim rows = Dim.product(Lists.dropLast(x.shape(), 1));
    Dim half = x.size(-1).floorDiv(2);
    int axis = call.get(INTERLEAVED) ? 2 : 1;
    Formula pairs =
        x.reshaped(axis == 2 ? List.of(rows, half, Dim.of(2)) : List.of(rows, Dim.of(2), half));
    return joined(
            axis,
            pairs.sliced(axis, Dim.ONE, Dim.ONE, 1).then(Unary.NEG),
            pairs.sliced(axis, Dim.ZERO, Dim.ONE, 1))
        .reshaped(x.shape());
  }

  private static Formula joined(int axis, Formula first, Formula second) {
    return first.then(OpCall.of(Assembly.CONCAT).with(Attributes.AXIS, axis), second);
  }
}
