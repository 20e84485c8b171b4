package dev.ingot.compiler.onnx;

import static dev.ingot.tensor.ElementType.F64;
import static dev.ingot.tensor.ElementType.I64;

import dev.ingot.compiler.onnx.model.Domains;
import dev.ingot.ir.list.Lists;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.random.RandomTensors;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;

/** The operators of {@code ai.onnx.ml}. */
final class ClassicalModelCases {
  private static final float NAN = Float.NaN;
  private static final float INFINITY = Float.POSITIVE_INFINITY;
  private static final List<String> THREE = List.of("a", "b", "c");
  private static final Tensor WORDS = Tensor.of(new String[] {"b", "x", "a", "c"}, 2, 2);

  /** Each threshold of {@link #trees} meets its own value, its neighbours and a NaN. */
  private static final Tensor ROWS =
      Tensor.of(
          new float[] {
            1,
            0,
            1,
            -0f,
            1,
            NAN,
            NAN,
            0,
            NAN,
            NAN,
            2,
            2,
            0,
            2,
            1,
            -1,
            1,
            Float.MIN_VALUE,
            Math.nextUp(1f),
            -Float.MIN_VALUE,
            Math.nextDown(1f),
            0,
            INFINITY,
            -INFINITY
          },
          12,
          2);

  private ClassicalModelCases() {}

  static Stream<OperatorCase> all() {
    return Stream.of(
            features(),
            categories(),
            linear(),
            machines(),
            unusualMachines(),
            regressors(),
            classifiers(),
            sets())
        .flatMap(Function.identity());
  }

  private static OperatorCase ml(String op, Object... attributes) {
    return OperatorCase.of(18, Domains.ML + op, attributes);
  }

  private static List<Double> random(int count) {
    return Arrays.stream(new RandomTensors(count).uniform(-1, 1, count).toDoubleArray())
        .boxed()
        .toList();
  }

  private static Stream<OperatorCase> features() {
    Tensor withZeros = Tensor.of(new float[] {0, 0, 0, 1, -3, 2}, 2, 3);
    return Stream.of(
        ml("Scaler", "offset", random(3), "scale", List.of(2.0, 0.5, -1.0)).in(4, 3),
        ml("Scaler", "offset", List.of(1.5), "scale", List.of(2.0)).in(I64, 3),
        ml("Scaler", "offset", random(3), "scale", random(3)).in(F64, 4, 3),
        ml("Scaler", "offset", random(3), "scale", random(3)).in(2, 3, 3),
        ml("Normalizer", "norm", "MAX").in(withZeros),
        ml("Normalizer", "norm", "L1").in(withZeros),
        ml("Normalizer", "norm", "L2").in(5),
        ml("Binarizer", "threshold", 0.25).in(3, 4),
        ml("Imputer", "imputed_value_floats", List.of(7.0, 8.0), "replaced_value_float", NAN)
            .in(ROWS),
        ml("Imputer", "imputed_value_floats", List.of(7.0), "replaced_value_float", 1.0).in(ROWS),
        ml("Imputer", "imputed_value_floats", List.of(7.0, 8.0), "replaced_value_float", NAN)
            .in(ROWS.reshape(6, 2, 2)),
        ml("Imputer", "imputed_value_int64s", List.of(-4), "replaced_value_int64", 3).in(I64, 9, 2),
        ml("ArrayFeatureExtractor").in(2, 3, 4).ints(3, 0),
        ml("ArrayFeatureExtractor").in(4).constant(Tensor.of(new long[] {1, 1, 2}, 3, 1)),
        ml("FeatureVectorizer", "inputdimensions", List.of(2, 4, 3)).in(2, 3).in(2, 2).in(2, 3));
  }

  private static Stream<OperatorCase> categories() {
    List<Integer> numbers = List.of(5, 2, 7);
    return Stream.of(
        ml("OneHotEncoder", "cats_strings", THREE).in(WORDS),
        ml("OneHotEncoder", "cats_int64s", numbers).in(I64, 6, 2),
        ml("OneHotEncoder", "cats_int64s", numbers, "zeros", 0)
            .in(Tensor.of(new float[] {7, 2}, 2)),
        ml("LabelEncoder", "keys_strings", THREE, "values_int64s", numbers).in(WORDS),
        ml("LabelEncoder", "keys_int64s", numbers, "values_strings", THREE).in(I64, 9),
        OperatorCase.of(
                21,
                Domains.ML + "LabelEncoder",
                "keys_floats",
                List.of(1f, NAN),
                "values_floats",
                random(2),
                "default_float",
                9.0)
            .in(ROWS),
        ml(
                "CategoryMapper",
                "cats_strings",
                THREE,
                "cats_int64s",
                numbers,
                "default_int64",
                1L << 40,
                "default_string",
                "?")
            .in(WORDS),
        ml(
                "CategoryMapper",
                "cats_strings",
                THREE,
                "cats_int64s",
                numbers,
                "default_int64",
                0,
                "default_string",
                "?")
            .in(I64, 9),
        ml("ZipMap", "classlabels_strings", THREE).in(2, 3),
        ml("ZipMap", "classlabels_int64s", List.of(2, 5, 7)).in(3));
  }

  private static Stream<OperatorCase> linear() {
    return Stream.concat(
        Stream.of("NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO")
            .map(
                transform ->
                    ml(
                            "LinearClassifier",
                            "coefficients",
                            random(12),
                            "intercepts",
                            random(3),
                            "classlabels_strings",
                            THREE,
                            "post_transform",
                            transform)
                        .in(6, 4)
                        .outputs(2)),
        Stream.of(
            ml(
                    "LinearClassifier",
                    "coefficients",
                    random(4),
                    "intercepts",
                    List.of(0.0),
                    "classlabels_ints",
                    List.of(4, 9))
                .in(6, 4)
                .outputs(2),
            ml("LinearRegressor", "coefficients", random(8), "intercepts", random(2), "targets", 2)
                .in(3, 4),
            ml(
                    "LinearRegressor",
                    "coefficients",
                    List.of(0.1, 0.1),
                    "intercepts",
                    List.of(0.5),
                    "post_transform",
                    "PROBIT")
                .in(5, 2)));
  }

  private static Stream<OperatorCase> machines() {
    List<Object> three =
        List.of(
            "classlabels_strings",
            THREE,
            "vectors_per_class",
            List.of(2, 1, 2),
            "coefficients",
            random(10),
            "rho",
            random(3));
    List<Object> two =
        List.of(
            "classlabels_ints",
            List.of(3, 8),
            "vectors_per_class",
            List.of(2, 3),
            "coefficients",
            random(5),
            "rho",
            List.of(0.0));
    List<Object> one = List.of("n_supports", 5, "coefficients", random(5), "rho", List.of(0.1));
    return Stream.concat(
        Stream.of("LINEAR", "POLY", "RBF", "SIGMOID")
            .map(kernel -> machine("SVMClassifier", kernel, three).outputs(2)),
        Stream.of(
            machine(
                    "SVMClassifier",
                    "RBF",
                    three,
                    "prob_a",
                    List.of(-2.0, -1.0, -3.0),
                    "prob_b",
                    random(3))
                .outputs(2),
            machine("SVMClassifier", "RBF", two).outputs(2),
            machine("SVMClassifier", "RBF", two, "prob_a", List.of(-2.0), "prob_b", random(1))
                .outputs(2),
            machine("SVMRegressor", "RBF", one),
            machine("SVMRegressor", "POLY", one, "one_class", 1)));
  }

  /** Machines without support vectors, and one whose vectors lie too far apart for floats. */
  private static Stream<OperatorCase> unusualMachines() {
    List<Double> farApart = List.of(1000.0, 0.0, -1000.25, 2.0);
    return Stream.of(
        ml("SVMRegressor", "coefficients", random(3), "rho", random(1), "kernel_params", random(3))
            .in(4, 3),
        ml(
                "SVMClassifier",
                "classlabels_strings",
                THREE,
                "coefficients",
                random(9),
                "rho",
                random(1),
                "kernel_params",
                random(3))
            .in(4, 3)
            .outputs(2),
        ml(
                "SVMRegressor",
                "n_supports",
                2,
                "support_vectors",
                farApart,
                "coefficients",
                List.of(1.0, 2.0),
                "rho",
                random(1),
                "kernel_type",
                "RBF",
                "kernel_params",
                List.of(0.7, 0.0, 0.0))
            .in(Tensor.of(new float[] {1000.3f, 0.2f, -999.9f, 1}, 2, 2)));
  }

  private static OperatorCase machine(String op, String kernel, List<Object> own, Object... more) {
    List<Object> shared =
        List.of(
            "kernel_type",
            kernel,
            "kernel_params",
            List.of(0.5, 0.25, 3.0),
            "support_vectors",
            random(15));
    return ml(op, Lists.concat(Lists.concat(shared, own), List.of(more)).toArray()).in(20, 3);
  }

  private static Stream<OperatorCase> regressors() {
    Stream<OperatorCase> modes =
        Stream.of("LEQ", "LT", "GTE", "GT", "EQ", "NEQ")
            .flatMap(
                mode ->
                    Stream.of(0, 1)
                        .map(
                            missing ->
                                regressor(mode, missing, "SUM", List.of(0, 0, 0, 1, 1, 0))
                                    .in(ROWS)));
    List<Integer> mixed = List.of(0, 1, 0, 0, 0, 1);
    return Stream.concat(
        modes,
        Stream.of(
            regressor("LEQ", 0, "AVERAGE", List.of(1, 1, 1, 1, 1, 0)).in(ROWS),
            regressor("LEQ", 0, "MIN", mixed).in(ROWS),
            regressor("LT", 1, "MAX", mixed).in(ROWS),
            regressor("LT", 1, "SUM", mixed).in(ROWS.cast(F64))));
  }

  private static OperatorCase regressor(
      String mode, int missing, String aggregate, List<Integer> targets) {
    return trees(
        "TreeEnsembleRegressor",
        "target",
        mode,
        missing,
        targets,
        random(6),
        "n_targets",
        2,
        "aggregate_function",
        aggregate,
        "base_values",
        random(2));
  }

  private static Stream<OperatorCase> classifiers() {
    List<Integer> zeros = List.of(0, 0, 0, 0, 0, 0);
    List<Double> shares = List.of(1 / 3.0, 0.0, 0.25, 1 / 3.0, 0.1, 0.0);
    List<Integer> two = List.of(4, 9);
    return Stream.of(
        classifier(List.of(0, 1, 2, 2, 0, 1), shares, "classlabels_strings", THREE),
        classifier(
            List.of(0, 0, 0, 2, 2, 1),
            random(6),
            "classlabels_strings",
            THREE,
            "post_transform",
            "SOFTMAX",
            "base_values",
            random(3)),
        classifier(zeros, shares, "classlabels_int64s", two),
        classifier(zeros, random(6), "classlabels_int64s", two),
        classifier(
            zeros,
            random(6),
            "classlabels_int64s",
            two,
            "post_transform",
            "LOGISTIC",
            "base_values",
            List.of(0.25)));
  }

  private static OperatorCase classifier(
      List<Integer> targets, List<Double> weights, Object... more) {
    return trees("TreeEnsembleClassifier", "class", "LEQ", 0, targets, weights, more)
        .in(ROWS)
        .outputs(2);
  }

  /** Makes a tree of three leaves, one of two, and one that is only a leaf. */
  private static OperatorCase trees(
      String op,
      String prefix,
      String mode,
      int missing,
      List<Integer> targets,
      List<Double> weights,
      Object... more) {
    String branch = "BRANCH_" + mode;
    List<Object> lists =
        List.of(
            "nodes_treeids",
            List.of(0, 0, 0, 0, 0, 1, 1, 1, 2),
            "nodes_nodeids",
            List.of(0, 1, 2, 3, 4, 0, 1, 2, 0),
            "nodes_modes",
            List.of(branch, branch, "LEAF", "LEAF", "LEAF", branch, "LEAF", "LEAF", "LEAF"),
            "nodes_featureids",
            List.of(0, 1, 0, 0, 0, 1, 0, 0, 0),
            "nodes_values",
            List.of(1f, 0f, 0f, 0f, 0f, missing == 1 ? -INFINITY : 2f, 0f, 0f, 0f),
            "nodes_truenodeids",
            List.of(1, 3, 0, 0, 0, 1, 0, 0, 0),
            "nodes_falsenodeids",
            List.of(2, 4, 0, 0, 0, 2, 0, 0, 0),
            "nodes_missing_value_tracks_true",
            List.of(missing, missing, 0, 0, 0, 0, 0, 0, 0),
            prefix + "_treeids",
            List.of(0, 0, 0, 1, 1, 2),
            prefix + "_nodeids",
            List.of(2, 3, 4, 1, 2, 0),
            prefix + "_ids",
            targets,
            prefix + "_weights",
            weights);
    return ml(op, Lists.concat(lists, List.of(more)).toArray());
  }

  /** A test for a set, and then a chain of two tests for one category each. */
  private static Stream<OperatorCase> sets() {
    Tensor x = Tensor.of(new float[] {0, 1, 1.5f, 2, 3, 4, 5, 6, 7, 8, 9, NAN}, 12, 1);
    return Stream.of(List.of(0, 0, 0), List.of(1, 0, 0), List.of(0, 1, 0))
        .map(
            missing ->
                OperatorCase.of(
                        21,
                        Domains.ML + "TreeEnsemble",
                        "n_targets",
                        2,
                        "tree_roots",
                        List.of(0),
                        "nodes_modes",
                        Tensor.of(new int[] {6, 4, 4}, 3).cast(ElementType.U8),
                        "nodes_featureids",
                        List.of(0, 0, 0),
                        "nodes_splits",
                        Tensor.of(new float[] {0, 3, 8}, 3),
                        "membership_values",
                        Tensor.of(new float[] {7, 1, 2, 5, NAN}, 5),
                        "nodes_missing_value_tracks_true",
                        missing,
                        "nodes_truenodeids",
                        List.of(0, 1, 1),
                        "nodes_trueleafs",
                        List.of(1, 1, 1),
                        "nodes_falsenodeids",
                        List.of(1, 2, 2),
                        "nodes_falseleafs",
                        List.of(0, 0, 1),
                        "leaf_targetids",
                        List.of(0, 1, 0),
                        "leaf_weights",
                        Tensor.of(new float[] {1, 10, 100}, 3))
                    .in(x));
  }
}
