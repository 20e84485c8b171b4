package dev.ingot.compiler;

import dev.ingot.codegen.jar.ModelJar;
import dev.ingot.compiler.inspect.Inspection;
import dev.ingot.compiler.onnx.importer.Imported;
import dev.ingot.compiler.source.ModelFile;
import dev.ingot.ir.autodiff.Gradients;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.text.GraphParser;
import dev.ingot.ir.text.SourceText;
import dev.ingot.runtime.LoadOptions;
import dev.ingot.runtime.Model;
import dev.ingot.runtime.table.TableStore;
import java.nio.file.Path;
import org.jetbrains.annotations.ApiStatus;

/**
 * Compiles models. Bad input of any kind is an {@link dev.ingot.tensor.IngotException}.
 *
 * <pre>{@code
 * Compilation compiled =
 *     Ingot.compile(Path.of("resnet50.onnx"), CompileOptions.defaults().withClassName("a.b.Net"));
 * compiled.writeJar(Path.of("net.jar"));
 * try (Model model = compiled.load()) {
 *   Tensor y = model.run(Map.of("x", x)).get("y");
 * }
 * }</pre>
 */
public final class Ingot {
  private Ingot() {}

  /**
   * Compiles an {@code .onnx} or {@code .ir} file, a checkpoint or a jar with the default options.
   */
  public static Compilation compile(Path model) {
    return compile(model, CompileOptions.defaults());
  }

  /**
   * Compiles an {@code .onnx} or {@code .ir} file, a checkpoint, or the jar of any release. A jar
   * keeps its class, its tables, its target, its offload settings and its tuning, unless the
   * options give others.
   */
  public static Compilation compile(Path model, CompileOptions options) {
    return compile(ModelFile.read(model, options.outputs()), options);
  }

  /**
   * Compiles a file that has been read already, so that it can be compiled in several ways.
   *
   * @hidden
   */
  @ApiStatus.Internal
  public static Compilation compile(ModelFile file, CompileOptions options) {
    ModelFile model = file.cutAt(options.outputs());
    Imported imported = model.toGraph(options.bindings());
    if (options.loss().isPresent()) {
      Graph forward = imported.graph();
      Graph both = Gradients.of(forward, options.loss().get(), model.weights(forward)).graph();
      both.removeUnused();
      imported = imported.with(both);
    }
    CompileOptions all =
        model instanceof ModelFile.Compiled compiled ? options.orThoseOf(compiled.jar()) : options;
    if (model instanceof ModelFile.Trained trained
        && options.tables().isEmpty()
        && !imported.graph().tables().isEmpty()) {
      // The store lives as long as the compilation, and is freed with it.
      TableStore rows = TableStore.embedded();
      trained.checkpoint().loadTables(rows, imported.graph());
      all = options.withTables(rows);
    }
    Compilation compilation = new Compilation(Pipeline.run(imported, all), all);
    if (model instanceof ModelFile.Compiled compiled) {
      compilation.inherit(compiled.jar(), options);
    }
    options.tuning().ifPresent(compilation::tune);
    return compilation;
  }

  /**
   * Compiles a graph that was parsed or built by a program. The graph itself stays as it is.
   *
   * @hidden
   */
  @ApiStatus.Internal
  public static Compilation compile(Graph graph, CompileOptions options) {
    return compile(new ModelFile.IrText(graph), options);
  }

  /** Compiles a graph in the text IR, which messages call {@code name}. */
  public static Compilation compile(String name, String text, CompileOptions options) {
    return compile(GraphParser.parse(new SourceText(name, text), Path.of("")), options);
  }

  /**
   * Describes a compiled jar, which keeps its placed stage and no remarks. Planning it runs the
   * jar's code.
   */
  public static Inspection inspect(Path jar) {
    ModelJar opened = ModelJar.open(jar);
    return Inspection.ofPlaced(opened.graph()).withLoader(opened::load);
  }

  /** Loads a compiled jar that is not on the class path. This runs the jar's code. */
  public static Model load(Path jar, LoadOptions options) {
    return ModelJar.open(jar).load(options);
  }
}
