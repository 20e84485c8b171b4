package dev.ingot.compiler.onnx;

import dev.ingot.compiler.onnx.contrib.ContribOperators;
import dev.ingot.compiler.onnx.contrib.DecoderOperators;
import dev.ingot.compiler.onnx.contrib.EncoderOperators;
import dev.ingot.compiler.onnx.control.ControlOperators;
import dev.ingot.compiler.onnx.control.SequenceOperators;
import dev.ingot.compiler.onnx.importer.Operator;
import dev.ingot.compiler.onnx.ml.CategoryOperators;
import dev.ingot.compiler.onnx.ml.FeatureOperators;
import dev.ingot.compiler.onnx.ml.LinearModelOperators;
import dev.ingot.compiler.onnx.ml.SvmOperators;
import dev.ingot.compiler.onnx.ml.TreeOperators;
import dev.ingot.compiler.onnx.model.Domains;
import dev.ingot.compiler.onnx.quantized.BlockQuantizedOperators;
import dev.ingot.compiler.onnx.quantized.QLinearOperators;
import dev.ingot.compiler.onnx.quantized.QuantizedOperators;
import dev.ingot.compiler.onnx.standard.AttentionOperators;
import dev.ingot.compiler.onnx.standard.CastOperators;
import dev.ingot.compiler.onnx.standard.ConvolutionOperators;
import dev.ingot.compiler.onnx.standard.GeneratorOperators;
import dev.ingot.compiler.onnx.standard.IndexOperators;
import dev.ingot.compiler.onnx.standard.LayoutOperators;
import dev.ingot.compiler.onnx.standard.LegacyOperators;
import dev.ingot.compiler.onnx.standard.MatmulOperators;
import dev.ingot.compiler.onnx.standard.NormalizationOperators;
import dev.ingot.compiler.onnx.standard.PatchOperators;
import dev.ingot.compiler.onnx.standard.PointwiseOperators;
import dev.ingot.compiler.onnx.standard.PoolOperators;
import dev.ingot.compiler.onnx.standard.RecurrentOperators;
import dev.ingot.compiler.onnx.standard.ReductionOperators;
import dev.ingot.compiler.onnx.standard.ResizeOperators;
import dev.ingot.compiler.onnx.standard.SamplingOperators;
import dev.ingot.compiler.onnx.standard.SelectionOperators;
import dev.ingot.compiler.onnx.standard.SignalOperators;
import dev.ingot.compiler.onnx.standard.SliceOperators;
import dev.ingot.compiler.onnx.standard.StatefulOperators;
import java.util.List;
import java.util.Objects;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Collects the operators of all families. */
final class Operators {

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
      alias(Domains.CONTRIB + name, name);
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
}
