package dev.ingot.patterns.attention;

import static dev.ingot.patterns.Remark.quote;
import static dev.ingot.patterns.attention.MaskAlgebra.isNumber;
import static dev.ingot.patterns.attention.MaskAlgebra.numberOf;

import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.list.Lists;
import dev.ingot.ir.op.Attributes;
import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Conversion;
import dev.ingot.ir.op.Matmul;
import dev.ingot.ir.op.Movement;
import dev.ingot.ir.op.Normalization;
import dev.ingot.ir.op.Op;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.Scoring;
import dev.ingot.ir.op.Unary;
import dev.ingot.ir.op.UnaryFunction;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.TypeException;
import dev.ingot.ir.view.Permutation;
import dev.ingot.patterns.rewrite.FoldingBudget;
import dev.ingot.patterns.rewrite.Match;
import dev.ingot.patterns.rewrite.Patch;
import dev.ingot.patterns.rewrite.Rewrite;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Recognises attention: a matmul, a softmax, and a matmul with the values. Exporters put any of
 * these in between, in this order, which as rules would be dozens of combinations:
 *
 * <ol>
 *   <li>factors;
 *   <li>a soft cap, {@code tanh(s) * c};
 *   <li>a mask that selects, which stays a selection, since an addition would not hide a NaN;
 *   <li>terms that are added;
 *   <li>after the softmax, a guard that turns NaN into zero.
 * </ol>
 *
 * <p>Reshapes may split or join the batch and the heads anywhere.
 */
public final class FuseAttention implements Rewrite {
  private static final int MAX_STEPS = 12;

  @Override
  public String name() {
    return "attention";
  }

  @Override
  public boolean startsAt(Op op) {
    return op == Matmul.MATMUL;
  }

  @Override
  public Stream<Match> propose(Graph graph, Node root, FoldingBudget budget) {
    Optional<List<Node>> toSoftmax = path(root.operand(0), Normalization.SOFTMAX, MAX_STEPS / 2);
    if (toSoftmax.isEmpty()) {
      return Stream.empty();
    }
    Node softmax = toSoftmax.get().get(toSoftmax.get().size() - 1);
    return path(softmax.operand(0), Matmul.MATMUL, MAX_STEPS).stream()
        .map(
            toScores -> {
              try {
                return new Match.Found(new Reading(root, softmax).patch(toScores));
              } catch (TypeException unfit) {
                return Match.Rejected.apartFrom(softmax, String.valueOf(unfit.getMessage()));
              }
            });
  }

  /** Returns a shortest way back from a node to a call of {@code end}, through pointwise ops. */
  private static Optional<List<Node>> path(Node start, Op end, int steps) {
    List<List<Node>> paths = List.of(List.of(start));
    List<Node> seen = new ArrayList<>();
    for (int step = 0; step < steps; step++) {
      List<List<Node>> longer = new ArrayList<>();
      for (List<Node> path : paths) {
        Node last = path.get(path.size() - 1);
        if (last.is(end)) {
          return Optional.of(path);
        }
        for (Node operand : leadsThrough(last) ? last.operands() : List.<Node>of()) {
          if (!seen.contains(operand) && operand.type().element() == last.type().element()) {
            seen.add(operand);
            longer.add(Lists.concat(path, List.of(operand)));
          }
        }
      }
      paths = longer;
    }
    return Optional.empty();
  }

  private static boolean leadsThrough(Node node) {
    Optional<Op> op = node.plainCall().map(OpCall::op);
    return op.filter(any -> any instanceof UnaryFunction || any instanceof Binary).isPresent()
        || node.is(Conversion.WHERE)
        || node.is(Movement.EXPAND)
        || (node.is(Movement.RESHAPE) && matrix(node).equals(matrix(node.operand(0))));
  }

  private static List<Dim> matrix(Node node) {
    return Lists.from(node.type().shape(), Math.max(0, node.type().rank() - 2));
  }

  /** One attempt, which throws a {@link TypeException} that says what it cannot take. */
  private static final class Reading {
    private final Node root;
    private final Node softmax;
    private final List<Node> swallowed = new ArrayList<>();
    private final List<Node> kept = new ArrayList<>();
    private OpCall call = OpCall.of(Matmul.ATTENTION);
    private Optional<Node> mask = Optional.empty();

    /** The shape of the scores that the masks broadcast against, once there is one. */
    private Optional<List<Dim>> masked = Optional.empty();

    Reading(Node root, Node softmax) {
      this.root = root;
      this.softmax = softmax;
      swallowed.add(softmax);
    }

    Patch patch(List<Node> toScores) {
      readWeights();
      Node product = toScores.get(toScores.size() - 1);
      for (int i = toScores.size() - 2; i >= 0; i--) {
        Node step = toScores.get(i);
        if (step.is(Unary.TANH) && i > 0) {
          readCap(step, toScores.get(--i));
        } else if (!step.is(Movement.RESHAPE)) {
          read(step, toScores.get(i + 1));
        }
      }
      swallowed.addAll(toScores);
      for (Node matmul : List.of(product, root)) {
        expect(
            matmul.plainCall().orElseThrow().readsPlainly(),
            quote(matmul) + " reads an operand transposed");
      }
      List<Dim> leading = Lists.dropLast(masked.orElse(product.type().shape()), 2);
      List<Node> operands = new ArrayList<>();
      operands.add(byHead(product.operand(0), product, leading));
      operands.add(byHead(product.operand(1), product, leading));
      operands.add(byHead(root.operand(1), root.operand(0), leading));
      mask.ifPresent(operands::add);
      List<Integer> swap = Permutation.swapLast(operands.get(1).type().rank()).toList();
      Node attention = Node.call(call.with(Attributes.Y_PERM, swap), operands);
      Node result =
          root.operand(0).type().shape().equals(Lists.concat(leading, matrix(product)))
              ? attention
              : Node.call(OpCall.reshape(root.type().shape()), attention);
      return new Patch(Map.of(root, result), swallowed, kept);
    }

    /** Reads what lies between the softmax and the matmul with the values. */
    private void readWeights() {
      expect(
          softmax.plainCall().orElseThrow().get(Attributes.AXIS) == softmax.type().rank() - 1,
          "that softmax does not run along the keys");
      Node weights = root.operand(0);
      while (weights != softmax) {
        swallowed.add(weights);
        if (weights.is(Movement.RESHAPE)) {
          weights = weights.operand(0);
        } else {
          weights = unguarded(weights);
          call = call.with(Scoring.NAN_TO_ZERO, true);
        }
      }
    }

    /** Returns the {@code x} of {@code where(not(equal(x, x)), 0, x)}, or of its mirror image. */
    private Node unguarded(Node guard) {
      String other = quote(guard) + " changes the weights, and does more than turn NaN into zero";
      expect(guard.is(Conversion.WHERE), other);
      boolean negated = guard.operand(0).is(Unary.NOT);
      Node test = negated ? guard.operand(0).operand(0) : guard.operand(0);
      Node x = guard.operand(negated ? 2 : 1);
      expect(
          test.is(Binary.EQUAL)
              && test.operands().equals(List.of(x, x))
              && isNumber(guard.operand(negated ? 1 : 2), 0),
          other);
      swallowed.addAll(negated ? List.of(guard.operand(0), test) : List.of(test));
      return x;
    }

    private void read(Node step, Node scores) {
      expect(
          step.type().broadcastsInto(scores.type()) && !step.is(Movement.EXPAND),
          quote(step) + " may enlarge the scores");
      Optional<Float> factor = factor(step, scores);
      if (factor.isPresent() && masked.isEmpty() && call.get(Scoring.SOFTCAP) == 0) {
        call = call.with(Matmul.SCALE, call.get(Matmul.SCALE) * factor.get());
      } else if (step.is(Conversion.WHERE) && masked.isEmpty()) {
        boolean shown = step.operand(1) == scores;
        Node fill = step.operand(shown ? 2 : 1);
        expect(
            numberOf(fill).isPresent(), "the fill " + quote(fill) + " is not one constant number");
        call = call.with(Matmul.FILL, numberOf(fill).orElseThrow().floatValue());
        mask = Optional.of(shown ? step.operand(0) : Node.call(Unary.NOT, step.operand(0)));
        masked = Optional.of(step.type().shape());
      } else {
        expect(
            step.is(Binary.ADD) && keepsMask(step.type().shape()),
            quote(step)
                + " is no scale, soft cap or mask of the scores, or comes out of that order");
        add(step.operand(step.operand(0) == scores ? 1 : 0), step);
      }
    }

    /** Tells whether the mask so far means the same for scores that are reshaped like this. */
    private boolean keepsMask(List<Dim> shape) {
      List<Dim> before = masked.orElse(shape);
      int rank = mask.map(earlier -> earlier.type().rank()).orElse(0);
      long varying =
          mask.stream()
              .flatMap(earlier -> earlier.type().shape().stream())
              .dropWhile(Dim.ONE::equals)
              .count();
      return rank <= shape.size()
          && Lists.from(before, before.size() - (int) varying)
              .equals(Lists.from(shape, shape.size() - (int) varying));
    }

    private void readCap(Node tanh, Node step) {
      float cap = factor(step, tanh).orElse(0f);
      expect(
          cap > 0 && Float.isFinite(cap) && masked.isEmpty() && call.get(Scoring.SOFTCAP) == 0,
          quote(tanh) + " is no soft cap of the unmasked scores");
      call = call.with(Scoring.SOFTCAP, cap).with(Matmul.SCALE, call.get(Matmul.SCALE) * cap);
    }

    /** An attention has one mask, so a selection before a term must be one by position. */
    private void add(Node term, Node step) {
      if (mask.isPresent() && mask.get().type().element() != term.type().element()) {
        MaskByDistance selection =
            new MaskByDistance(mask.get(), step.type().size(-2), step.type().size(-1));
        Optional<Band> band =
            Band.of(selection, call.get(Matmul.FILL)).filter(found -> Band.isNeutral(found.rest()));
        expect(
            band.isPresent(),
            quote(step) + " adds a mask to one that selects, and is not only causal");
        call = band.orElseThrow().applyTo(call);
        kept.addAll(selection.read());
        mask = Optional.empty();
      }
      mask = Optional.of(mask.map(earlier -> Node.call(Binary.ADD, earlier, term)).orElse(term));
      masked = Optional.of(step.type().shape());
    }

    private static Optional<Float> factor(Node step, Node scores) {
      if (step.is(Binary.DIV) && step.operand(0) == scores) {
        return numberOf(step.operand(1)).map(divisor -> (float) (1 / divisor));
      }
      return step.is(Binary.MUL)
          ? numberOf(step.operand(step.operand(0) == scores ? 1 : 0)).map(Double::floatValue)
          : Optional.empty();
    }

    /** Gives an operand the leading axes of the masks, if {@code scores} have others. */
    private static Node byHead(Node x, Node scores, List<Dim> leading) {
      List<Dim> own = Lists.dropLast(scores.type().shape(), 2);
      if (own.equals(leading)) {
        return x;
      }
      expect(
          Lists.dropLast(x.type().shape(), 2).equals(own),
          quote(x) + " is broadcast over heads that are reshaped");
      return Node.call(OpCall.reshape(Lists.concat(leading, matrix(x))), x);
    }

    private static void expect(boolean holds, String cause) {
      if (!holds) {
        throw new TypeException(cause);
      }
    }
  }
}
