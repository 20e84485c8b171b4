package dev.ingot.compiler.quantize;

import dev.ingot.compiler.Compilation;
import dev.ingot.compiler.CompileOptions;
import dev.ingot.compiler.Ingot;
import dev.ingot.compiler.source.ModelFile;
import dev.ingot.ir.Stage;
import dev.ingot.ir.compressed.CompressedMatrix;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.GraphChecks;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.graph.PlainCalls;
import dev.ingot.ir.graph.Subgraphs;
import dev.ingot.ir.list.Lists;
import dev.ingot.ir.op.Attributes;
import dev.ingot.ir.op.Indexing;
import dev.ingot.ir.op.Matmul;
import dev.ingot.ir.type.Dim;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.IngotException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jetbrains.annotations.ApiStatus;

/**
 * Rounds the weights of linear layers and embeddings to 8 or 4 bits. It needs no sample data.
 *
 * <pre>{@code
 * QuantizedModel small = WeightQuantizer.defaults().withBits(4).quantize(Path.of("lm/model.onnx"));
 * small.write(Path.of("lm-q4"));
 * }</pre>
 *
 * @param compileOptions how the original is simplified, and how the result is compiled
 * @param bits 8 or 4
 * @param blockSize the weights that share a scale: a power of two from 16 to 256
 * @param roundsActivations whether layers round their inputs to 8 bits, which is faster
 */
public record WeightQuantizer(
    CompileOptions compileOptions, int bits, int blockSize, boolean roundsActivations) {
  private static final int DEFAULT_BLOCK = 32;
  private static final List<String> SETTINGS =
      List.of("config.json", "generation_config.json", "tokenizer.json");
  private static final List<Integer> BLOCK_SIZES = List.of(16, 32, 64, 128, 256);

  public WeightQuantizer {
    if (bits != 4 && bits != Byte.SIZE) {
      throw new IngotException("weights alone have 4 or 8 bits, but " + bits + " was given");
    }
    if (!BLOCK_SIZES.contains(blockSize)) {
      throw new IngotException(
          "the block size is one of " + BLOCK_SIZES + ", but " + blockSize + " was given");
    }
  }

  /** Returns the quantizer for 8 bits in blocks of 32, whose activations stay floats. */
  public static WeightQuantizer defaults() {
    return new WeightQuantizer(CompileOptions.defaults(), Byte.SIZE, DEFAULT_BLOCK, false);
  }

  /** Sets the bits of a weight: 8 or 4. */
  public WeightQuantizer withBits(int count) {
    return new WeightQuantizer(compileOptions, count, blockSize, roundsActivations);
  }

  /** Sets how many weights share a scale. */
  public WeightQuantizer withBlockSize(int weights) {
    return new WeightQuantizer(compileOptions, bits, weights, roundsActivations);
  }

  /** Sets whether layers round their inputs to 8 bits. */
  public WeightQuantizer withRoundedActivations(boolean rounds) {
    return new WeightQuantizer(compileOptions, bits, blockSize, rounds);
  }

  /** Quantises a model. A folder that the result is written to also gets its JSON settings. */
  public QuantizedModel quantize(Path file) {
    return quantize(ModelFile.read(file, compileOptions.outputs()), file);
  }

  /**
   * As the other {@code quantize}, for a model that has been read from {@code file}.
   *
   * @hidden
   */
  @ApiStatus.Internal
  public QuantizedModel quantize(ModelFile model, Path file) {
    Compilation source = Ingot.compile(model, compileOptions);
    Graph graph = PlainCalls.of(source.inspection().graph(Stage.SIMPLIFIED));
    Rewriter rewriter = new Rewriter(graph);
    Graph quantized = rewriter.rewrite(graph);
    GraphChecks.addMissing(quantized, source.sizeChecks());
    if (rewriter.layers == 0) {
      throw new IngotException(
          "%s has nothing to quantise: no linear layer with constant f32 weights and %d inputs or more"
              .formatted(graph.name(), blockSize / 2));
    }
    CompileOptions options = compileOptions.withoutBindings();
    return new QuantizedModel(
        quantized,
        source.tables().map(options::withTables).orElse(options),
        rewriter.layers,
        new SampleResults(),
        source.inspection().notices(),
        settingsBeside(file));
  }

  /** Hubs keep a model in the folder of its settings, or below that in {@code onnx}. */
  private static List<Path> settingsBeside(Path file) {
    Path model = file.toAbsolutePath();
    boolean nested =
        model.resolveSibling("").endsWith("onnx")
            && SETTINGS.stream().noneMatch(name -> Files.exists(model.resolveSibling(name)));
    return SETTINGS.stream()
        .map(name -> model.resolveSibling(nested ? "../" + name : name))
        .filter(Files::isRegularFile)
        .toList();
  }

  private final class Rewriter {
    private final BlockRounding rounding = new BlockRounding(bits, blockSize);

    /** Nodes that share their weights share the result. */
    private final Map<Node, CompressedMatrix> rounded = new HashMap<>();

    /** The inputs of each layer. A table of another width, as of rotary angles, stays exact. */
    private final Set<Dim> widths;

    private int layers;

    Rewriter(Graph graph) {
      widths =
          graph.allNodes().stream()
              .filter(node -> node.is(Matmul.LINEAR))
              .map(layer -> layer.operand(1).type().size(1))
              .collect(Collectors.toSet());
    }

    Graph rewrite(Graph graph) {
      Graph result = graph.rebuild(this::rewrite);
      result.removeUnused();
      return Subgraphs.rewrite(result, (inner, symbols) -> rewrite(inner));
    }

    private Node rewrite(Node node, List<Node> operands) {
      if (node.is(Matmul.LINEAR) && suits(node.operand(1))) {
        layers++;
        return round(node.operand(1))
            .linear(operands.get(0), Lists.from(operands, 2), roundsActivations);
      }
      boolean embeds =
          node.is(Indexing.GATHER)
              && node.plainCall().orElseThrow().get(Attributes.AXIS) == 0
              && suits(node.operand(0))
              && widths.contains(node.operand(0).type().size(1));
      return embeds
          ? round(node.operand(0)).gathered(operands.get(1))
          : node.withOperands(operands);
    }

    /** A shorter row would be more padding than weights. */
    private boolean suits(Node weights) {
      return weights.isConstant()
          && weights.type().element() == ElementType.F32
          && weights.type().rank() == 2
          && weights.type().size(0).value() > 0
          && weights.type().size(1).value() >= blockSize / 2;
    }

    private CompressedMatrix round(Node weights) {
      return rounded.computeIfAbsent(weights, rounding::round);
    }
  }
}
