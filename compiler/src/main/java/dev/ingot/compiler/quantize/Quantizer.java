package dev.ingot.compiler.quantize;

import dev.ingot.compiler.Compilation;
import dev.ingot.compiler.CompileOptions;
import dev.ingot.compiler.Ingot;
import dev.ingot.compiler.source.ModelFile;
import dev.ingot.ir.Stage;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.GraphChecks;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.graph.PlainCalls;
import dev.ingot.runtime.LoadOptions;
import dev.ingot.runtime.Model;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Precision;
import dev.ingot.tensor.Tensor;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jetbrains.annotations.ApiStatus;

/**
 * Makes static int8 models: unsigned activations with one scale each, and signed weights with one
 * for each output channel.
 *
 * <p>An activation's scale covers the whole range that was seen, or has the least squared error,
 * whichever gives the better model. A window's taps are rounded so that their errors cancel, and
 * the bias makes up for what rounding adds to the mean result. A value between two layers is bytes
 * for all its readers, residuals and max poolings included.
 *
 * <pre>{@code
 * QuantizedModel int8 =
 *     Quantizer.defaults().quantize(Path.of("net.onnx"), Calibration.in(Path.of("crops")));
 * int8.errors().forEach(System.out::println);
 * int8.write(Path.of("net-int8.onnx"));
 * }</pre>
 *
 * @param compileOptions how the original is simplified, and how the result is compiled
 * @param loadOptions how the samples are run
 * @param weightBits 7, which is as fast as can be on every processor, or 8, which is a little more
 *     accurate and takes twice the work on a processor without VNNI
 */
public record Quantizer(CompileOptions compileOptions, LoadOptions loadOptions, int weightBits) {
  private static final int DEFAULT_WEIGHT_BITS = 7;

  public Quantizer {
    if (weightBits != 7 && weightBits != 8) {
      throw new IngotException("weights have 7 or 8 bits, but " + weightBits + " was given");
    }
  }

  /** Returns the quantizer for weights of 7 bits, with the default options. */
  public static Quantizer defaults() {
    return new Quantizer(CompileOptions.defaults(), LoadOptions.defaults(), DEFAULT_WEIGHT_BITS);
  }

  /**
   * Runs the samples to find each value's range. It then quantises with and without the outliers,
   * and keeps the model whose results are closer to those of f32.
   */
  public QuantizedModel quantize(Path file, Calibration calibration) {
    return quantize(ModelFile.read(file, compileOptions.outputs()), calibration);
  }

  /**
   * As the other {@code quantize}, for a model that has been read.
   *
   * @hidden
   */
  @ApiStatus.Internal
  public QuantizedModel quantize(ModelFile model, Calibration calibration) {
    Compilation source = Ingot.compile(model, compileOptions);
    UnaryOperator<CompileOptions> withRows =
        options -> source.tables().map(options::withTables).orElse(options);
    CompileOptions trial = withRows.apply(CompileOptions.defaults());
    Graph graph = PlainCalls.of(source.inspection().graph(Stage.SIMPLIFIED));
    graph.removeUnused();
    ValueSelection selection = new ValueSelection(graph);
    if (selection.layers().isEmpty()) {
      throw new IngotException(
          graph.name()
              + " has nothing to quantise: no convolution or linear layer with constant f32 weights");
    }
    Map<Node, ValueStatistics> statistics = new LinkedHashMap<>();
    selection.measured().forEach(value -> statistics.put(value, new ValueStatistics(value)));
    Function<Node, ValueStatistics> seen = value -> Objects.requireNonNull(statistics.get(value));
    selection
        .layers()
        .forEach(
            layer -> seen.apply(layer.input()).watch(layer.channelAxis(), layer.inputChannels()));

    Consumer<Consumer<Map<String, Tensor>>> samples =
        action -> calibration.forEach(new LinkedHashSet<>(model.declaredInputs()), graph, action);
    try (Model original =
        load(exposing(graph, statistics.keySet()), trial.withPrecision(Precision.F32))) {
      samples.accept(
          inputs -> {
            Map<String, Tensor> values = original.run(inputs);
            statistics.forEach(
                (value, own) -> own.add(Objects.requireNonNull(values.get(value.name()))));
          });
      // Outliers are noise in some networks, and carry the signal in others.
      List<QuantizedModel> candidates = new ArrayList<>();
      for (Histogram.Outliers outliers : Histogram.Outliers.values()) {
        Graph quantized = rewrite(graph, selection, seen, outliers);
        GraphChecks.addMissing(quantized, source.sizeChecks());
        SampleResults results = new SampleResults();
        try (Model rounded = load(quantized, trial)) {
          samples.accept(inputs -> results.add(inputs, original.run(inputs), rounded.run(inputs)));
        }
        candidates.add(
            new QuantizedModel(
                quantized,
                withRows.apply(compileOptions.withoutBindings()),
                selection.layers().size(),
                results,
                source.inspection().notices(),
                List.of()));
      }
      return Collections.max(candidates, Comparator.comparingDouble(Quantizer::sumOfCosines));
    }
  }

  private static double sumOfCosines(QuantizedModel model) {
    return model.errors().stream().mapToDouble(OutputError::cosine).filter(Double::isFinite).sum();
  }

  private Model load(Graph graph, CompileOptions options) {
    return Ingot.compile(graph, options).load(loadOptions);
  }

  /** Returns a copy of the graph that has {@code values} among its outputs. */
  private static Graph exposing(Graph graph, Set<Node> values) {
    Graph copy = graph.copy();
    values.stream()
        .filter(value -> !graph.isOutput(value))
        .forEach(value -> copy.addOutput(copy.node(value.name()).orElseThrow()));
    return copy;
  }

  private Graph rewrite(
      Graph graph,
      ValueSelection selection,
      Function<Node, ValueStatistics> seen,
      Histogram.Outliers outliers) {
    Map<Node, Node> rounded = new HashMap<>();
    Graph result =
        graph.rebuild(
            (node, copies) -> {
              List<Node> operands = new ArrayList<>(copies);
              for (int i = 0; i < operands.size(); i++) {
                Optional<Node> range = selection.rangeFor(node, node.operand(i));
                if (range.isPresent()) {
                  operands.set(
                      i,
                      rounded.computeIfAbsent(
                          copies.get(i),
                          x -> seen.apply(range.get()).scaleAndZeroPoint(outliers).round(x)));
                }
              }
              return selection
                  .layerAt(node)
                  .map(
                      layer ->
                          layer.quantized(
                              operands.get(0),
                              seen.apply(layer.input()).means(layer.channelAxis()),
                              weightBits))
                  .orElseGet(() -> node.withOperands(operands));
            });
    result.removeUnused();
    return result;
  }
}
