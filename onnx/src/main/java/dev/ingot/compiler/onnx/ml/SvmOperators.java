package dev.ingot.compiler.onnx.ml;

import static dev.ingot.compiler.onnx.ml.ListAttributes.numbers;
import static dev.ingot.compiler.onnx.ml.Predictions.like;
import static dev.ingot.compiler.onnx.model.Domains.ML;

import dev.ingot.compiler.onnx.importer.Emitter;
import dev.ingot.compiler.onnx.importer.NodeContext;
import dev.ingot.compiler.onnx.importer.Operator;
import dev.ingot.compiler.onnx.standard.MatmulOperators;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Ensemble;
import dev.ingot.ir.op.Reduce;
import dev.ingot.ir.op.Unary;
import dev.ingot.ir.type.Dim;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * The support vector machines of {@code ai.onnx.ml}. A classifier has a decision value for each
 * pair of classes, in the order (0, 1), (0, 2), … (1, 2), …, which is positive for the first.
 */
public final class SvmOperators {
  private enum SvmKernel {
    LINEAR,
    POLY,
    RBF,
    SIGMOID
  }

  private static final String SHARED =
      "coefficients kernel_params kernel_type post_transform rho support_vectors";

  /** LIBSVM keeps the probability of a pair this far from 0 and 1. */
  private static final float LEAST_PROBABILITY = 1e-7f;

  /** Terms of an RBF kernel's exponent that are larger would lose over 1e-5 in floats. */
  private static final double LARGEST_FLOAT_TERM = 64;

  public static final List<Operator> ALL =
      List.of(
          Operator.of(ML + "SVMRegressor", SvmOperators::regressor)
              .attributes(SHARED)
              .attributes("n_supports one_class"),
          Operator.ofMany(ML + "SVMClassifier", SvmOperators::classifier)
              .attributes(SHARED)
              .attributes("classlabels_ints classlabels_strings prob_a prob_b vectors_per_class"));

  private SvmOperators() {}

  private static Node regressor(NodeContext node, Emitter ir) {
    Node x = Predictions.rows(node, ir);
    int vectors = node.integer("n_supports", 0);
    Node terms = vectors == 0 ? x : kernel(node, ir, x, vectors);
    Node value =
        Predictions.linear(node, ir, terms, 1, numbers(node, "coefficients"), numbers(node, "rho"));
    if (node.flag("one_class", false)) {
      Node inside = ir.cast(ir.call(Binary.GREATER, value, 0), ElementType.F32);
      value = ir.call(Binary.SUB, ir.call(Binary.MUL, inside, 2), 1);
    }
    return Predictions.values(node, ir, value);
  }

  private static List<Node> classifier(NodeContext node, Emitter ir) {
    Node x = Predictions.rows(node, ir);
    int classes = (int) Predictions.classes(node).type().size(0).value();
    double[] rho = numbers(node, "rho");
    if (Arrays.stream(numbers(node, "vectors_per_class")).allMatch(count -> count == 0)) {
      node.check(rho.length > 0, "needs rho");
      Node scores =
          Predictions.linear(node, ir, x, classes, numbers(node, "coefficients"), new double[0]);
      return Predictions.classify(node, ir, ir.call(Binary.ADD, scores, rho[0]));
    }
    node.check(
        classes > 1 && rho.length == classes * (classes - 1L) / 2,
        "has %d classes, but rho for %d pairs".formatted(classes, rho.length));
    Node decisions = ir.add(pairSums(node, ir, x, classes), like(x, rho, rho.length));
    Node wins = ir.cast(ir.call(Binary.GREATER, decisions, 0), ElementType.F32);
    Node votes = ir.reduce(Reduce.REDUCE_SUM, contests(ir, wins, classes), List.of(2));
    Node scores;
    if (numbers(node, "prob_a").length > 0) {
      Node pairs = contests(ir, platt(node, ir, decisions, rho.length), classes);
      scores = ir.call(Ensemble.COUPLE_PAIRS, pairs);
    } else {
      boolean addUpToOne = PostTransform.of(node) != PostTransform.NONE;
      scores = classes == 2 ? Predictions.withComplement(ir, decisions, addUpToOne) : decisions;
    }
    return List.of(
        Predictions.best(node, ir, ir.squeeze(votes, List.of(2))),
        Predictions.values(node, ir, scores));
  }

  /**
   * Returns the weighted sum of kernels for each pair. The vectors of each class have a row of
   * coefficients against each other class, so a class takes one matmul, and a pair adds two sums.
   */
  private static Node pairSums(NodeContext node, Emitter ir, Node x, int classes) {
    int[] counts = new ListAttributes(node, "its classes", classes).integers("vectors_per_class");
    double[] given = numbers(node, "coefficients");
    long vectors = Arrays.stream(counts).asLongStream().sum();
    node.check(
        Arrays.stream(counts).allMatch(count -> count >= 0)
            && given.length == vectors * (classes - 1),
        "has %d coefficients for %d vectors of %d classes"
            .formatted(given.length, vectors, classes));
    Node kernels = kernel(node, ir, x, (int) vectors);
    Node coefficients = ir.swapAxes(like(x, given, classes - 1, vectors), 0, 1);
    List<Node> byClass = new ArrayList<>();
    for (int i = 0, first = 0; i < classes; first += counts[i++]) {
      byClass.add(
          MatmulOperators.multiply(
              ir,
              ir.slice(kernels, 1, Dim.of(first), Dim.of(counts[i])),
              ir.slice(coefficients, 0, Dim.of(first), Dim.of(counts[i]))));
    }
    long[] ofFirst = new long[classes * (classes - 1) / 2];
    long[] ofSecond = new long[ofFirst.length];
    for (int i = 0, pair = 0; i < classes; i++) {
      for (int j = i + 1; j < classes; j++, pair++) {
        ofFirst[pair] = i * (classes - 1L) + j - 1;
        ofSecond[pair] = j * (classes - 1L) + i;
      }
    }
    Node sums = ir.concat(byClass, 1);
    return ir.add(
        ir.gather(sums, Node.constant(Tensor.of(ofFirst, ofFirst.length)), 1),
        ir.gather(sums, Node.constant(Tensor.of(ofSecond, ofSecond.length)), 1));
  }

  /** Platt scaling: the probability of each pair's first class. */
  private static Node platt(NodeContext node, Emitter ir, Node decisions, int pairs) {
    ListAttributes lists = new ListAttributes(node, "rho", pairs);
    Node slope = like(decisions, lists.numbers("prob_a"), pairs);
    Node logit = ir.add(ir.mul(decisions, slope), like(decisions, lists.numbers("prob_b"), pairs));
    Node p = ir.call(Unary.SIGMOID, ir.call(Unary.NEG, ir.cast(logit, ElementType.F32)));
    return ir.call(Unary.CLIP.with(LEAST_PROBABILITY, 1 - LEAST_PROBABILITY), p);
  }

  /** Turns each pair's share for its first class into {@code [rows, i, j]}, i's share against j. */
  private static Node contests(Emitter ir, Node shares, int classes) {
    int pairs = classes * (classes - 1) / 2;
    long[] places = new long[classes * classes];
    Arrays.fill(places, 2L * pairs);
    for (int i = 0, pair = 0; i < classes; i++) {
      for (int j = i + 1; j < classes; j++, pair++) {
        places[i * classes + j] = (long) pairs + pair;
        places[j * classes + i] = pair;
      }
    }
    Node all = ir.pad(Predictions.withComplement(ir, shares, true), 1, Dim.ZERO, Dim.ONE, 0);
    return ir.gather(all, Node.constant(Tensor.of(places, classes, classes)), 1);
  }

  /** Returns the kernel of each row with each support vector. */
  private static Node kernel(NodeContext node, Emitter ir, Node x, int count) {
    double[] vectors = numbers(node, "support_vectors");
    double[] parameters = Arrays.copyOf(numbers(node, "kernel_params"), 3);
    double gamma = parameters[0];
    Node dots = Predictions.linear(node, ir, x, count, vectors, new double[0]);
    Node affine = ir.call(Binary.ADD, ir.call(Binary.MUL, dots, gamma), parameters[1]);
    return switch (node.choice("kernel_type", SvmKernel.LINEAR)) {
      case LINEAR -> dots;
      case POLY -> ir.call(Binary.POW, affine, parameters[2]);
      case SIGMOID -> ir.call(Unary.TANH, affine);
      case RBF -> radial(node, ir, x, vectors, count, gamma);
    };
  }

  /**
   * Computes exp(-γ|x - s|²) as exp(2γ x·s - γ|s|² - γ|x|²), which is a matmul. Those terms cancel,
   * so they are taken from the vectors' mean, and in doubles if they are large even then.
   */
  private static Node radial(
      NodeContext node, Emitter ir, Node x, double[] vectors, int count, double gamma) {
    int features = vectors.length / count;
    double[] mean = new double[features];
    for (int i = 0; i < vectors.length; i++) {
      mean[i % features] += vectors[i] / count;
    }
    Arrays.setAll(mean, i -> (float) mean[i]);
    double[] weights = new double[vectors.length];
    double[] biases = new double[count];
    for (int i = 0; i < vectors.length; i++) {
      double centred = vectors[i] - mean[i % features];
      weights[i] = 2 * gamma * centred;
      biases[i / features] -= gamma * centred * centred;
    }
    boolean large = Arrays.stream(biases).anyMatch(bias -> Math.abs(bias) > LARGEST_FLOAT_TERM);
    Node wide = large ? ir.cast(x, ElementType.F64) : x;
    Node centred = ir.sub(wide, like(wide, mean, features));
    Node squares = ir.reduce(Reduce.REDUCE_SUM, ir.mul(centred, centred), List.of(1));
    Node exponent =
        ir.sub(
            Predictions.linear(node, ir, centred, count, weights, biases),
            ir.call(Binary.MUL, squares, gamma));
    return ir.call(Unary.EXP, ir.cast(exponent, x.type().element()));
  }
}
