package dev.ingot.compiler.onnx;

import java.util.List;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;

/** The table of all operators. */
final class Operators {
  /** The newest opset whose meanings are known. */
  static final int MAX_OPSET = 26;

  private static final SortedMap<String, Operator> ALL = new TreeMap<>();

  static {
    Stream.of(
            PointwiseOperators.ALL,
            GeneratorOperators.ALL,
            LayoutOperators.ALL,
            SliceOperators.ALL,
            IndexOperators.ALL,
            ReductionOperators.ALL,
            NormalizationOperators.ALL,
            ProductOperators.ALL,
            AttentionOperators.ALL,
            RecurrentOperators.ALL,
            ConvolutionOperators.ALL,
            PoolOperators.ALL,
            ResizeOperators.ALL,
            QuantizedOperators.ALL,
            SequenceOperators.ALL,
            ControlOperators.ALL)
        .flatMap(List::stream)
        .forEach(operator -> ALL.put(operator.name(), operator));
  }

  private Operators() {}

  /** Returns every operator, by name. */
  static List<Operator> all() {
    return List.copyOf(ALL.values());
  }

  /** Returns the operator of a step, whether or not it has the step's opset. */
  static Optional<Operator> find(OnnxNode step) {
    return Optional.ofNullable(ALL.get(step.op()));
  }
}
