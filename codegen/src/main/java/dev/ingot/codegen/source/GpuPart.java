package dev.ingot.codegen.source;

import com.palantir.javapoet.CodeBlock;
import dev.ingot.codegen.cuda.CacheAppend;
import dev.ingot.codegen.cuda.GpuStep;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.list.Lists;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.TensorType;
import dev.ingot.ir.weights.WeightLayout;
import dev.ingot.runtime.gpu.Tile;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;

/** The body of one generated method that records steps of a GPU model. */
final class GpuPart {
  /** Counted in names and sizes. This keeps a method far below the JVM's 64 KB. */
  private static final int CAPACITY = 2000;

  private final List<Node> inputs;
  private final WeightLayout weights;
  private final Function<Graph, CodeBlock> hostMethods;
  private final CodeBlock.Builder code = CodeBlock.builder();
  private final Identifiers identifiers = new Identifiers();
  private final Map<String, CodeBlock> symbols = new HashMap<>();
  private final JavaSizes sizes = new JavaSizes(this::symbol, false);
  private int load;

  private GpuPart(List<Node> inputs, WeightLayout weights, Function<Graph, CodeBlock> hostMethods) {
    this.inputs = inputs;
    this.weights = weights;
    this.hostMethods = hostMethods;
  }

  /**
   * Returns one or more bodies that record {@code steps} and then name the {@code outputs}.
   *
   * @param hostMethods gives a reference to a method that records a graph for the host
   */
  static List<CodeBlock> bodies(
      List<GpuStep> steps,
      List<Node> inputs,
      List<Node> outputs,
      WeightLayout weights,
      Function<Graph, CodeBlock> hostMethods) {
    List<Consumer<GpuPart>> statements = new ArrayList<>();
    steps.forEach(step -> statements.add(part -> part.add(step)));
    outputs.forEach(
        output -> statements.add(part -> part.statement("k.output($L)", part.name(output.name()))));
    List<CodeBlock> bodies = new ArrayList<>();
    GpuPart part = new GpuPart(inputs, weights, hostMethods);
    for (Consumer<GpuPart> statement : statements) {
      if (part.load >= CAPACITY) {
        bodies.add(part.code.build());
        part = new GpuPart(inputs, weights, hostMethods);
      }
      statement.accept(part);
    }
    bodies.add(part.code.build());
    return bodies;
  }

  private void add(GpuStep step) {
    if (step instanceof GpuStep.Launch launch) {
      launch(launch);
    } else if (step instanceof GpuStep.Load parameter) {
      TensorType type = parameter.parameter().type();
      statement(
          "k.load($L, $L, $LL, $L)",
          name(parameter.buffer()),
          element(type),
          weights.offset(parameter.parameter()).orElseThrow(),
          size(type.elementCount()));
    } else if (step instanceof GpuStep.Release release) {
      statement("k.release($L)", name(release.buffer()));
    } else if (step instanceof GpuStep.Upload upload) {
      statement("k.upload($L, $L)", name(upload.buffer()), name(upload.value()));
    } else if (step instanceof GpuStep.Download download) {
      List<CodeBlock> type =
          Lists.concat(
              List.of(element(download.type())),
              download.type().shape().stream().map(this::size).toList());
      statement(
          "k.download($L, $L, $L)",
          name(download.value()),
          name(download.buffer()),
          CodeBlock.join(type, ", "));
    } else if (step instanceof GpuStep.Blank blank) {
      statement("k.blank($L, $L)", name(blank.value()), size(blank.size()));
    } else if (step instanceof GpuStep.Append append) {
      append(append.cache());
    } else if (step instanceof GpuStep.Positions positions) {
      statement("k.positions($L, $L)", positions.output(), name(positions.symbol()));
    } else if (step instanceof GpuStep.Refusal refusal) {
      statement("k.refusal($L, $L)", name(refusal.node()), name(refusal.message()));
    } else if (step instanceof GpuStep.Explain explain) {
      statement(
          "k.explain($T.of($L)$L)",
          List.class,
          join(explain.nodes(), this::name),
          explain.reasons().stream()
              .map(reason -> CodeBlock.of(",\n$L", name(reason)))
              .collect(CodeBlock.joining("")));
    } else {
      Graph graph = ((GpuStep.OnHost) step).graph();
      statement(
          "k.onHost($L,\n$T.of($L),\n$T.of($L))",
          hostMethods.apply(graph),
          List.class,
          join(graph.inputs(), input -> name(input.name())),
          List.class,
          join(graph.outputs(), output -> name(output.name())));
    }
  }

  private void append(CacheAppend cache) {
    // A segment is cut once for the GPU and once for the class, so only its names are the same.
    int input = inputs.stream().map(Node::name).toList().indexOf(cache.input().name());
    statement(
        "k.append($L, $L, $L, $L,\n$T.of($L),\n$T.of($L))",
        input,
        cache.axis(),
        size(cache.length()),
        JavaText.constant(cache.stored()),
        List.class,
        join(List.of(cache.upload(), cache.concat(), cache.download()), node -> name(node.name())),
        List.class,
        join(List.of(cache.kept(), cache.capacity(), cache.downloaded()), this::name));
  }

  private void launch(GpuStep.Launch launch) {
    code.add(code.isEmpty() ? "" : "\n");
    CodeBlock.Builder call = CodeBlock.builder();
    call.add("k.launch($S, $L)", launch.kernel(), name(launch.node().label()));
    setting(call, "postOps", join(launch.postOps(), this::name));
    setting(call, "reads", join(launch.reads(), this::name));
    setting(call, "sizes", join(launch.sizes(), this::size));
    CodeBlock count = size(launch.type().elementCount());
    call.add("\n.writes($L, $L, $L)", name(launch.result()), element(launch.type()), count);
    if (launch.launchShape() instanceof GpuStep.BlockGrid blocks) {
      call.add("\n.over($L, $L, $L)", size(blocks.count()), blocks.threads(), blocks.sharedBytes());
    } else {
      GpuStep.TileGrid matmul = (GpuStep.TileGrid) launch.launchShape();
      call.add(
          "\n.overTiles($L, $L)",
          join(
              List.of(matmul.batch(), matmul.rows(), matmul.columns(), matmul.depth()), this::size),
          join(matmul.tiles(), this::tile));
    }
    if (launch.result().equals(launch.node().name())) {
      launch.inlined().forEach(node -> code.add(CpuPart.sourcesOf(node)));
      code.add(CpuPart.sourcesOf(launch.node()));
    }
    statement("$L", call.build());
  }

  private static void setting(CodeBlock.Builder call, String method, CodeBlock arguments) {
    if (!arguments.isEmpty()) {
      call.add("\n.$L($L)", method, arguments);
    }
  }

  private CodeBlock tile(Tile tile) {
    load += 3;
    return CodeBlock.of(
        "new $T($L, $L, $L, $L, $L, $L)",
        Tile.class,
        tile.rows(),
        tile.columns(),
        tile.depth(),
        tile.threads(),
        tile.sharedBytes(),
        tile.rate());
  }

  private CodeBlock symbol(String name) {
    load++;
    CodeBlock variable = symbols.get(name);
    if (variable == null) {
      Dim symbol = Dim.symbol(name);
      CodeBlock source =
          inputs.stream()
              .filter(node -> node.type().shape().contains(symbol))
              .findFirst()
              .map(
                  input ->
                      CodeBlock.of(
                          "$L, $L", inputs.indexOf(input), input.type().shape().indexOf(symbol)))
              .orElseGet(() -> name(name));
      variable = CodeBlock.of("$L", identifiers.fresh(name));
      statement("long $L = k.size($L)", variable, source);
      symbols.put(name, variable);
    }
    return variable;
  }

  private CodeBlock name(String name) {
    load++;
    return JavaText.string(name);
  }

  private CodeBlock name(Dim symbol) {
    return name(symbol.symbolName().orElseThrow());
  }

  private CodeBlock size(Dim size) {
    load++;
    return size.fold(sizes);
  }

  private static CodeBlock element(TensorType type) {
    return JavaText.constant(type.element());
  }

  private static <T> CodeBlock join(List<T> items, Function<T, CodeBlock> emit) {
    return items.stream().map(emit).collect(CodeBlock.joining(", "));
  }

  private void statement(String format, Object... arguments) {
    code.addStatement(CodeBlock.of(format, arguments));
    load += 2;
  }
}
