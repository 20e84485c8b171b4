package dev.ingot.executor.work;

import dev.ingot.codegen.jar.ModelJar;
import dev.ingot.compiler.ModelFile;
import dev.ingot.executor.conf.Setting;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.tensor.IngotException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A job's graph, with the values that its parameters have so far. They are drawn or read when the
 * model is loaded, so a program may be larger than memory.
 *
 * @param graph the graph, with the sizes and constants of the compile options in it
 * @param jar the file that holds it, if it is compiled already
 */
public record Program(Graph graph, Optional<Path> jar) {
  /** Reads an {@code .ir}, {@code .onnx} or {@code .jar} file. */
  public static Program read(Path file, JobOptions options) {
    if (isJar(file)) {
      return new Program(ModelJar.open(file).graph(), Optional.of(file));
    }
    var imported = ModelFile.read(file).toGraph(options.compile().bindings());
    imported.notices().forEach(options.listener()::notice);
    return new Program(imported.graph(), Optional.empty());
  }

  /** Tells whether a file is named as a compiled model is. */
  public static boolean isJar(Path file) {
    return file.toString().toLowerCase(Locale.ROOT).endsWith(".jar");
  }

  /**
   * Finds the value that a setting names. A compiled model has only its inputs and outputs.
   *
   * @throws IngotException if there is none
   */
  public Node value(Setting<String> name) {
    List<Node> offered =
        Stream.concat(graph.outputs().stream(), graph.inputs().stream()).distinct().toList();
    return graph
        .node(name.value())
        .filter(node -> jar.isEmpty() || offered.contains(node))
        .orElseThrow(
            () ->
                name.error(
                    "graph %s has no %s %s; its outputs and inputs are: %s"
                        .formatted(
                            graph.name(),
                            jar.isEmpty() ? "value" : "output or input",
                            name.value(),
                            offered.stream().map(Node::name).collect(Collectors.joining(", ")))));
  }
}
