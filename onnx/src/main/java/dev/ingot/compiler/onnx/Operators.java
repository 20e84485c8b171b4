package dev.ingot.compiler.onnx;

import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;

/** The table of all operators. */
final class Operators {
  /** The newest opset whose meanings are known. */
  static final int MAX_OPSET = 27;

  private static final SortedMap<String, Operator> ALL = new TreeMap<>();

  static {
    Stream.of(
            PointwiseOperators.ALL,
            CastOperators.ALL,
            GeneratorOperators.ALL,
            LayoutOperators.ALL,
            SliceOperators.ALL,
            IndexOperators.ALL,
            SelectionOperators.ALL,
            ReductionOperators.ALL,
            NormalizationOperators.ALL,
            MatmulOperators.ALL,
            AttentionOperators.ALL,
            RecurrentOperators.ALL,
            StatefulOperators.ALL,
            SignalOperators.ALL,
            PatchOperators.ALL,
            LegacyOperators.ALL,
            ContribOperators.ALL,
            EncoderOperators.ALL,
            DecoderOperators.ALL,
            QLinearOperators.ALL,
            ConvolutionOperators.ALL,
            PoolOperators.ALL,
            ResizeOperators.ALL,
            SamplingOperators.ALL,
            QuantizedOperators.ALL,
            BlockQuantizedOperators.ALL,
            FeatureOperators.ALL,
            CategoryOperators.ALL,
            LinearModelOperators.ALL,
            SvmOperators.ALL,
            TreeOperators.ALL,
            SequenceOperators.ALL,
            ControlOperators.ALL)
        .flatMap(List::stream)
        .forEach(operator -> ALL.put(operator.name(), operator));
    // ONNX Runtime had these in its own domain before they were standard.
    for (String name : List.of("DequantizeLinear", "GatherND", "QuantizeLinear", "Trilu")) {
      alias(ContribOperators.DOMAIN + name, name);
    }
    alias("DynamicSlice", "Slice");
    alias("Scatter", "ScatterElements");
  }

  private static void alias(String name, String standard) {
    ALL.put(name, Objects.requireNonNull(ALL.get(standard)).named(name));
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
