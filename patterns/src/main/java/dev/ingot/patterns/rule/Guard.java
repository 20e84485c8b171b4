package dev.ingot.patterns.rule;

import static dev.ingot.patterns.Remark.quote;
import static dev.ingot.patterns.rule.Arguments.Kind.ATTRIBUTE;
import static dev.ingot.patterns.rule.Arguments.Kind.VALUE;

import dev.ingot.ir.compressed.CompressedMatrix;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.op.Attributes;
import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Matmul;
import dev.ingot.ir.op.Movement;
import dev.ingot.ir.op.Scoring;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.TensorType;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.DoublePredicate;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/** The conditions that a rule may put after {@code if}. Each says why it fails. */
enum Guard {
  /**
   * {@code broadcasts_into(a, b)}: broadcasting {@code a} against {@code b} does not enlarge it.
   */
  BROADCASTS_INTO(VALUE, VALUE) {
    @Override
    Optional<String> objection(Arguments in) {
      return unless(
          in.value(0).type().broadcastsInto(in.value(1).type()),
          typed(in.value(0)) + " would enlarge " + typed(in.value(1)));
    }
  },

  /** {@code has_room(k)}: the kernel can take one more post-op. */
  HAS_ROOM(VALUE) {
    @Override
    Optional<String> objection(Arguments in) {
      return unless(
          in.value(0).computation().map(c -> c.postOps().size()).orElse(0) < MAX_POST_OPS,
          quote(in.value(0)) + " has " + MAX_POST_OPS + " post-ops, the most that a kernel takes");
    }
  },

  /** {@code per_channel(c, k)}: {@code c} has one element, or one for each output channel. */
  PER_CHANNEL(VALUE, VALUE) {
    @Override
    Optional<String> objection(Arguments in) {
      Node kernel = in.value(1);
      return unless(
          Channels.variesOnlyAlong(in.value(0).type(), kernel.type(), new Channels(kernel).axis()),
          typed(in.value(0)) + " is not one value for each channel of " + typed(kernel));
    }
  },

  /**
   * {@code along_last(c, x)}: {@code c} has one element, or one for each place on the last axis.
   */
  ALONG_LAST(VALUE, VALUE) {
    @Override
    Optional<String> objection(Arguments in) {
      return unless(
          Channels.variesOnlyAlong(in.value(0).type(), in.value(1).type(), -1),
          typed(in.value(0)) + " does not run along the last axis of " + typed(in.value(1)));
    }
  },

  /**
   * {@code along_first(c, x)}: {@code c} has one element, or one for each place on the first axis.
   */
  ALONG_FIRST(VALUE, VALUE) {
    @Override
    Optional<String> objection(Arguments in) {
      TensorType target = in.value(1).type();
      return unless(
          Channels.variesOnlyAlong(in.value(0).type(), target, -target.rank()),
          typed(in.value(0)) + " does not run along the first axis of " + typed(in.value(1)));
    }
  },

  /** {@code finite(c)}: {@code c} is computed from constants, and holds no infinity or NaN. */
  FINITE(VALUE) {
    @Override
    Optional<String> objection(Arguments in) {
      Optional<Tensor> known = KnownOperands.valueOf(in.value(0), in);
      if (known.isEmpty()) {
        return Optional.of(quote(in.value(0)) + " is not known at compile time");
      }
      Tensor values = known.get();
      return unless(
          IntStream.range(0, values.elementCount())
              .allMatch(i -> Double.isFinite(values.getDouble(i))),
          "the factor is infinite or NaN");
    }
  },

  /**
   * {@code no_mean(f, w)}: {@code f} is no division that rounds, or else the weights {@code w} are
   * not those of a mean: all 0, 1 or -1, or whole numbers that sum to the divisor.
   */
  NO_MEAN(VALUE, VALUE) {
    @Override
    Optional<String> objection(Arguments in) {
      Node f = in.value(0);
      boolean rounds = f.is(Binary.DIV) && !holdsForAll(f.operand(1), in, Guard::isPowerOfTwo);
      return unless(
          !rounds || !isMean(in.value(1), f.operand(1), in),
          "it is a mean, which is exact only if it divides last");
    }
  },

  /** {@code full_width(w)}: the weights {@code w} are not a matrix that 16-bit floats hold. */
  FULL_WIDTH(VALUE) {
    @Override
    Optional<String> objection(Arguments in) {
      Node weights = in.value(0);
      return unless(
          !CompressedMatrix.mayBeHalves(weights)
              || !in.budget().scan(weights)
              || CompressedMatrix.ofHalves(weights).isEmpty(),
          quote(weights) + " would no longer fit 16 bits");
    }
  },

  /** {@code scalar(c)}: {@code c} has one element. */
  SCALAR(VALUE) {
    @Override
    Optional<String> objection(Arguments in) {
      return unless(
          in.value(0).type().elementCount().is(1), typed(in.value(0)) + " is not a single value");
    }
  },

  /** {@code matrix(w)}: {@code w} has two axes. */
  MATRIX(VALUE) {
    @Override
    Optional<String> objection(Arguments in) {
      return unless(in.value(0).type().rank() == 2, typed(in.value(0)) + " is not a single matrix");
    }
  },

  /** {@code unshared(x)}: {@code x} is read once, and is no output. */
  UNSHARED(VALUE) {
    @Override
    Optional<String> objection(Arguments in) {
      Node node = in.value(0);
      return unless(
          !in.graph().contains(node)
              || (in.graph().uses(node).size() == 1 && !in.graph().isOutput(node)),
          quote(node) + " is needed elsewhere too");
    }
  },

  /**
   * {@code only_spatial(pads)}: the pads of a {@code pad} leave the batch and the channels alone.
   */
  ONLY_SPATIAL(ATTRIBUTE) {
    @Override
    Optional<String> objection(Arguments in) {
      List<Dim> pads = in.attribute(0, Attributes.PADS);
      return unless(
          IntStream.range(0, pads.size())
              .allMatch(i -> i % Math.max(pads.size() / 2, 1) >= 2 || pads.get(i).is(0)),
          "the pads " + pads + " add to the batch or the channels");
    }
  },

  /** {@code only_sliced(x)}: nothing but slices reads {@code x}, and it is no output. */
  ONLY_SLICED(VALUE) {
    @Override
    Optional<String> objection(Arguments in) {
      return unlessOnlyReadBy(user -> user.is(Movement.SLICE), in);
    }
  },

  /** {@code regroups(r)}: the reshape {@code r} of a transposition could come before it instead. */
  REGROUPS(VALUE) {
    @Override
    Optional<String> objection(Arguments in) {
      return unless(
          Regrouping.of(in.value(0)).isPresent(),
          quote(in.value(0)) + " joins axes that only the transposition brings together");
    }
  },

  /**
   * {@code overwhelming(c)}: {@code c} is one number, so negative that adding a score leaves it.
   */
  OVERWHELMING(VALUE) {
    @Override
    Optional<String> objection(Arguments in) {
      return unless(
          KnownOperands.valueOf(in.value(0), in)
              .filter(c -> c.elementCount() == 1 && c.getDouble(0) <= Scoring.OVERWHELMING)
              .isPresent(),
          quote(in.value(0)) + " is not so negative that a score vanishes beside it");
    }
  },

  /**
   * {@code same_levels(s, z, t, y)}: the scale and zero point {@code s, z} equal {@code t, y}, and
   * are single constants with a positive scale.
   */
  SAME_LEVELS(VALUE, VALUE, VALUE, VALUE) {
    @Override
    Optional<String> objection(Arguments in) {
      double[] numbers =
          IntStream.range(0, 4)
              .mapToObj(i -> KnownOperands.valueOf(in.value(i), in))
              .mapToDouble(
                  known ->
                      known
                          .filter(c -> c.elementCount() == 1)
                          .map(c -> c.getDouble(0))
                          .orElse(Double.NaN))
              .toArray();
      return unless(
          numbers[0] == numbers[2]
              && numbers[1] == numbers[3]
              && numbers[0] >= Float.MIN_NORMAL
              && numbers[0] <= Float.MAX_VALUE / 256,
          "they do not share one positive scale and one zero point");
    }
  },
  /** {@code bytes(z)}: the elements of {@code z} have 8 bits, so a float holds any difference. */
  BYTES(VALUE) {
    @Override
    Optional<String> objection(Arguments in) {
      return unless(
          in.value(0).type().element().bytes() == 1, typed(in.value(0)) + " is wider than 8 bits");
    }
  },
  /**
   * {@code short_sums(k)}: the sums of the matmul or convolution {@code k} are not known to be so
   * long that products of bytes, less their zero points, could overflow an {@code i32}.
   */
  SHORT_SUMS(VALUE) {
    @Override
    Optional<String> objection(Arguments in) {
      Node kernel = in.value(0);
      if (kernel.operands().size() < 2 || kernel.operand(1).type().rank() < 2) {
        return Optional.of(quote(kernel) + " is no matmul");
      }
      TensorType w = kernel.operand(1).type();
      Dim terms = kernel.is(Matmul.MATMUL) ? w.size(-2) : w.withSize(0, Dim.ONE).elementCount();
      return unless(
          !terms.isConstant() || terms.value() <= Integer.MAX_VALUE / (255 * 255),
          "a sum of " + terms + " products of bytes could overflow 32 bits");
    }
  },
  /** {@code signed(z)}: the elements of {@code z} are {@code i8}. */
  SIGNED(VALUE) {
    @Override
    Optional<String> objection(Arguments in) {
      return unless(
          in.value(0).type().element() == ElementType.I8, typed(in.value(0)) + " is unsigned");
    }
  },

  /** {@code smaller(a, b)}: {@code a} is broadcast along some axis of {@code b}, and not it. */
  SMALLER(VALUE, VALUE) {
    @Override
    Optional<String> objection(Arguments in) {
      TensorType a = in.value(0).type();
      TensorType b = in.value(1).type();
      return unless(
          a.broadcastsInto(b) && !b.broadcastsInto(a.withShape(Dim.toRank(a.shape(), b.rank()))),
          typed(in.value(0)) + " is no smaller than " + typed(in.value(1)));
    }
  },

  /** {@code per_pixel(k)}: {@code k} is a convolution with a window of one, and no padding. */
  PER_PIXEL(VALUE) {
    @Override
    Optional<String> objection(Arguments in) {
      return unless(
          PixelAccess.areSeparate(in.value(0)),
          quote(in.value(0)) + " has a wider window, or padding");
    }
  },

  /** {@code subsamples(s)}: the slice {@code s} takes every n-th pixel of a whole axis. */
  SUBSAMPLES(VALUE) {
    @Override
    Optional<String> objection(Arguments in) {
      return unless(
          PixelAccess.areSubsampled(in.value(0)),
          quote(in.value(0)) + " does not step over a whole spatial axis");
    }
  },

  /** {@code only_subsampled(x)}: each reader of {@code x} skips pixels, and it is no output. */
  ONLY_SUBSAMPLED(VALUE) {
    @Override
    Optional<String> objection(Arguments in) {
      return unlessOnlyReadBy(PixelAccess::areSkipped, in);
    }
  },

  /** {@code repeats_pixels(r)}: the resize {@code r} only enlarges, by copying whole pixels. */
  REPEATS_PIXELS(VALUE) {
    @Override
    Optional<String> objection(Arguments in) {
      return unless(
          PixelAccess.areRepeated(in.value(0)),
          quote(in.value(0)) + " does more than repeat pixels");
    }
  },

  /** {@code keeps_axes(k)}: no post-op of {@code k} is a transposition. */
  KEEPS_AXES(VALUE) {
    @Override
    Optional<String> objection(Arguments in) {
      return unless(
          PixelAccess.keepsAxes(in.value(0)), quote(in.value(0)) + " transposes its result");
    }
  },

  /** {@code saves_products(v, w)}: {@code mix(v, w)} has fewer weights than the two together. */
  SAVES_PRODUCTS(VALUE, VALUE) {
    @Override
    Optional<String> objection(Arguments in) {
      return unless(
          Mixing.savesProducts(in.value(0).type(), in.value(1).type()),
          "as one convolution they would not take fewer products");
    }
  },

  /** {@code repeats_heads(r)}: the reshape {@code r} joins copies of each head with the heads. */
  REPEATS_HEADS(VALUE) {
    @Override
    Optional<String> objection(Arguments in) {
      return unless(
          HeadLayout.unrepeated(in.value(0)).isPresent(),
          quote(in.value(0)) + " does not repeat each head in its place");
    }
  },

  /** {@code split(a, b)}: the slices are the start of the last axis and the rest of it. */
  SPLIT(VALUE, VALUE) {
    @Override
    Optional<String> objection(Arguments in) {
      return unless(
          HeadLayout.split(in.value(0), in.value(1)), both(in) + " do not split the last axis");
    }
  },

  /** {@code halves(a, b)}: the slices are the two halves of the last axis. */
  HALVES(VALUE, VALUE) {
    @Override
    Optional<String> objection(Arguments in) {
      return unless(
          HeadLayout.split(in.value(0), in.value(1))
              && in.value(0).type().equals(in.value(1).type()),
          both(in) + " are not the halves of the last axis");
    }
  },

  /**
   * {@code alternate(a, b, p)}: the slices are the last axis's even and odd elements, which {@code
   * p} pairs.
   */
  ALTERNATE(VALUE, VALUE, VALUE) {
    @Override
    Optional<String> objection(Arguments in) {
      return unless(
          HeadLayout.alternate(in.value(0), in.value(1), in.value(2)),
          both(in) + " are not pairs of the last axis's even and odd elements");
    }
  },

  /** {@code keeps_order(x, perm)}: transposing {@code x} so would move only axes of size 1. */
  KEEPS_ORDER(VALUE, ATTRIBUTE) {
    @Override
    Optional<String> objection(Arguments in) {
      TensorType type = in.value(0).type();
      List<Integer> moved =
          in.attribute(1, Movement.PERM).stream()
              .filter(axis -> axis < 0 || axis >= type.rank() || !type.size(axis).is(1))
              .toList();
      return unless(
          moved.equals(moved.stream().sorted().toList()),
          "it moves elements, and no kernel beside it can absorb that");
    }
  };

  /** oneDNN's limit. It also bounds the work of one fusion, and the code of one kernel. */
  private static final int MAX_POST_OPS = 32;

  private final List<Arguments.Kind> parameters;

  Guard(Arguments.Kind... parameters) {
    this.parameters = List.of(parameters);
  }

  /** Returns why the guard fails, or nothing if it holds. */
  abstract Optional<String> objection(Arguments in);

  List<Arguments.Kind> parameters() {
    return parameters;
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }

  private static Optional<String> unless(boolean holds, String cause) {
    return holds ? Optional.empty() : Optional.of(cause);
  }

  private static Optional<String> unlessOnlyReadBy(Predicate<Node> readsAPart, Arguments in) {
    Node node = in.value(0);
    return unless(
        in.graph().contains(node)
            && !in.graph().isOutput(node)
            && in.graph().users(node).stream().allMatch(readsAPart),
        quote(node) + " is needed whole too");
  }

  /** Tells whether a node's elements are known, and all pass a test. */
  private static boolean holdsForAll(Node node, Arguments in, DoublePredicate test) {
    return KnownOperands.valueOf(node, in)
        .filter(c -> IntStream.range(0, c.elementCount()).mapToDouble(c::getDouble).allMatch(test))
        .isPresent();
  }

  private static boolean isMean(Node weights, Node divisor, Arguments in) {
    if (holdsForAll(weights, in, weight -> weight == 0 || Math.abs(weight) == 1)) {
      return true;
    }
    if (!holdsForAll(weights, in, weight -> weight == Math.rint(weight))) {
      return false;
    }
    Tensor filters = KnownOperands.valueOf(weights, in).orElseThrow();
    double sum = IntStream.range(0, filters.elementCount()).mapToDouble(filters::getDouble).sum();
    return holdsForAll(divisor, in, value -> value * filters.size(0) == sum);
  }

  private static boolean isPowerOfTwo(double value) {
    return Math.abs(value) == Math.scalb(1.0, Math.getExponent(value));
  }

  private static String both(Arguments in) {
    return quote(in.value(0)) + " and " + quote(in.value(1));
  }

  private static String typed(Node node) {
    return quote(node) + " (" + node.type() + ")";
  }
}
