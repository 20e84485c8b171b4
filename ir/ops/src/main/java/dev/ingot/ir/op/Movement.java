package dev.ingot.ir.op;

import static dev.ingot.ir.op.Attributes.AXIS;
import static dev.ingot.ir.op.Attributes.SHAPE;
import static dev.ingot.ir.op.Attributes.SIZE;

import dev.ingot.ir.list.Lists;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.TensorType;
import dev.ingot.ir.view.Permutation;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/** Ops that rearrange the elements of one operand by a fixed pattern. */
public enum Movement implements Op {
  /** Gives a value a second name. */
  IDENTITY {
    @Override
    public TensorType infer(Inference in) {
      return in.type(0);
    }

    @Override
    public Tensor evaluate(Evaluation in) {
      return in.operand(0);
    }
  },

  /** One size of {@code shape} may be -1, for whatever is left. */
  RESHAPE {
    @Override
    public TensorType infer(Inference in) {
      List<Dim> shape = new ArrayList<>(in.get(SHAPE));
      Dim count = in.type(0).elementCount();
      Supplier<String> expectation =
          () ->
              "a shape of "
                  + count
                  + " elements, as "
                  + in.operand(0)
                  + ", but has "
                  + in.get(SHAPE);
      int open = shape.indexOf(Dim.of(-1));
      if (open >= 0) {
        shape.set(open, Dim.ONE);
        Dim rest = Dim.product(shape);
        if (count.dividedExactly(rest).isEmpty()) {
          in.expectAtLeast(rest, Dim.ONE, expectation);
        }
        shape.set(open, count.floorDiv(rest));
      }
      shape.forEach(size -> in.expectAtLeast(size, Dim.ZERO, expectation));
      in.expectEqual(Dim.product(shape), count, expectation);
      return in.type(0).withShape(shape);
    }

    @Override
    public Tensor evaluate(Evaluation in) {
      return in.operand(0).reshape(in.shape());
    }
  },

  TRANSPOSE {
    @Override
    public TensorType infer(Inference in) {
      List<Integer> perm = in.get(PERM);
      in.expect(
          perm.size() == in.type(0).rank() && Permutation.isValid(perm),
          () -> "each axis once, but has " + perm + " and " + in.operand(0));
      return in.type(0).withShape(Lists.pick(in.type(0).shape(), perm));
    }

    @Override
    public Tensor evaluate(Evaluation in) {
      Tensor x = in.operand(0);
      int[] strides =
          in.get(PERM).stream().mapToInt(axis -> Offsets.stride(x.shape(), axis)).toArray();
      return Offsets.take(
          x, Offsets.offsets(in.shape(), (axis, i) -> i * strides[axis]), in.shape());
    }
  },

  /** Takes {@code size} elements of one axis, from {@code start} on and {@code step} apart. */
  SLICE {
    @Override
    public TensorType infer(Inference in) {
      Dim start = in.get(START);
      Dim size = in.get(SIZE);
      int step = in.get(STEP);
      Dim last = start.plus(size.plus(-1).times(step));
      Supplier<String> expectation =
          () ->
              "%s elements from %s on to lie within axis %d, but %s"
                  .formatted(size, start, in.get(AXIS), in.operand(0));
      in.expect(step != 0, () -> "a step other than 0");
      in.expectAtLeast(size, Dim.ZERO, expectation);
      in.expectAtLeast(step > 0 ? start : last, Dim.ZERO, expectation);
      in.expectAtLeast(
          in.type(0).size(in.get(AXIS)), (step > 0 ? last : start).plus(1), expectation);
      return in.type(0).withSize(in.get(AXIS), size);
    }

    @Override
    public Tensor evaluate(Evaluation in) {
      Tensor x = in.operand(0);
      int sliced = in.get(AXIS);
      int start = (int) in.get(START).value();
      int step = in.get(STEP);
      int[] sources =
          Offsets.sources(
              in.shape(), x.shape(), (axis, i) -> axis == sliced ? start + i * step : i);
      return Offsets.take(x, sources, in.shape());
    }
  },

  /** Broadcasts against {@code shape}. It also stretches a symbolic size that is 1 in a call. */
  EXPAND {
    @Override
    public TensorType infer(Inference in) {
      List<Dim> shape = in.get(SHAPE);
      shape.forEach(size -> in.expectAtLeast(size, Dim.ZERO, () -> "no negative size in " + shape));
      List<Dim> stretched = new ArrayList<>(in.type(0).shape());
      for (int back = 1; back <= Math.min(shape.size(), stretched.size()); back++) {
        Dim size = in.type(0).size(-back);
        Dim target = shape.get(shape.size() - back);
        if (!size.isConstant() && size.mayBeOne() && !target.is(1) && !target.equals(size)) {
          Dim isOne = size.min(Dim.of(2).minus(size).max(Dim.ZERO));
          in.expectEqual(
              size,
              target.plus(Dim.ONE.minus(target).times(isOne)),
              () -> "%s to be 1 or %s, so that %s broadcasts".formatted(size, target, in.type(0)));
          stretched.set(stretched.size() - back, target);
        }
      }
      return in.type(0).withShape(in.broadcast(stretched, shape));
    }

    @Override
    public Tensor evaluate(Evaluation in) {
      return in.broadcast(0);
    }
  };

  public static final Attribute<List<Integer>> PERM =
      Attribute.required("perm", Codec.listOf(Codec.INTEGER));
  public static final Attribute<Dim> START = Attribute.optional("start", Codec.SIZE, Dim.ZERO);
  public static final Attribute<Integer> STEP = Attribute.optional("step", Codec.INTEGER, 1);

  @Override
  public Signature signature() {
    return switch (this) {
      case IDENTITY -> Signature.of(1).with(Trait.MOVEMENT, Trait.VIEW);
      case RESHAPE, EXPAND -> Signature.of(1, SHAPE).with(Trait.MOVEMENT, Trait.VIEW);
      case TRANSPOSE -> Signature.of(1, PERM).with(Trait.MOVEMENT, Trait.POST_OP);
      case SLICE -> Signature.of(1, AXIS, START, SIZE, STEP).with(Trait.MOVEMENT, Trait.VIEW);
    };
  }

  @Override
  public Optional<Formula> gradient(Derivation in) {
    Formula g = in.gradient();
    return Optional.of(
        switch (this) {
          case IDENTITY -> g;
          case EXPAND -> unstretched(g, Dim.toRank(in.operand(0).shape(), g.rank()));
          case RESHAPE -> g.reshaped(in.operand(0).shape());
          case TRANSPOSE -> g.transposed(Permutation.of(in.get(PERM)).inverse().toList());
          case SLICE -> unsliced(in);
        });
  }

  /** Sums over the repeats of each symbolic axis: all of them if it is 1 in a call, or else one. */
  private static Formula unstretched(Formula gradient, List<Dim> source) {
    Formula g = gradient;
    for (int axis = 0; axis < source.size(); axis++) {
      Dim size = source.get(axis);
      if (!size.isConstant() && !size.equals(g.size(axis))) {
        List<Dim> shape = new ArrayList<>(g.shape());
        shape.set(axis, size);
        List<Dim> split = new ArrayList<>(shape);
        split.add(axis, g.size(axis).floorDiv(size.max(Dim.ONE)));
        g = g.reshaped(split).reduced(Reduce.REDUCE_SUM, List.of(axis)).reshaped(shape);
      }
    }
    return g;
  }

  private static Formula unsliced(Derivation in) {
    Formula g = in.gradient();
    int axis = in.get(AXIS);
    Dim whole = in.operand(0).size(axis);
    if (in.get(STEP) != 1) {
      Formula steps =
          Formula.iota(in.get(SIZE)).times(Formula.of(Dim.of(in.get(STEP)), ElementType.I64));
      return g.scattered(steps.plus(Formula.of(in.get(START), ElementType.I64)), axis, whole);
    }
    List<Dim> pads = new ArrayList<>(Collections.nCopies(2 * g.rank(), Dim.ZERO));
    pads.set(axis, in.get(START));
    pads.set(g.rank() + axis, whole.minus(in.get(START)).minus(in.get(SIZE)));
    return g.then(OpCall.of(Assembly.PAD).with(Attributes.PADS, pads));
  }
}
