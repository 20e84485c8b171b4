package dev.ingot.executor.work;

import dev.ingot.codegen.jar.ModelJar;
import dev.ingot.compiler.CompileOptions;
import dev.ingot.compiler.checkpoint.Checkpoint;
import dev.ingot.compiler.checkpoint.ClassNames;
import dev.ingot.compiler.source.ModelFile;
import dev.ingot.executor.conf.Setting;
import dev.ingot.ir.graph.Definition;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Initializer;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.list.Lists;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A job's graph, with the values that its parameters have so far. They are drawn or read when the
 * model is loaded, so a program may be larger than memory.
 *
 * @param graph the graph, with the sizes and constants of the compile options in it
 * @param jar the file that holds it, if it is compiled already
 * @param weights the parameters and tables that training changes by default
 * @param checkpoint where the values have come from, and the tables' rows will
 */
public record JobGraph(
    Graph graph, Optional<Path> jar, List<String> weights, Optional<Checkpoint> checkpoint) {
  public JobGraph {
    weights = List.copyOf(weights);
  }

  /** Reads an {@code .ir}, {@code .onnx} or {@code .jar} file. */
  public static JobGraph read(Path file, CompileOptions options, Consumer<String> notices) {
    if (isJar(file)) {
      return new JobGraph(
          ModelJar.open(file).graph(), Optional.of(file), List.of(), Optional.empty());
    }
    ModelFile model = ModelFile.read(file);
    var imported = model.toGraph(options.bindings());
    imported.notices().forEach(notices);
    return new JobGraph(
        imported.graph(),
        Optional.empty(),
        model.weights(imported.graph()),
        model instanceof ModelFile.Trained trained
            ? Optional.of(trained.checkpoint())
            : Optional.empty());
  }

  public JobGraph with(Graph changed) {
    return new JobGraph(changed, jar, weights, checkpoint);
  }

  /**
   * Returns this with what a checkpoint has learnt or drawn, matched by name.
   *
   * @throws IngotException if a type differs, or if nothing matches
   */
  public JobGraph with(Checkpoint saved, Consumer<String> notices) {
    if (jar.isPresent()) {
      throw new IngotException(
          jar.get() + ": is compiled already; init_model_file needs its source model");
    }
    List<String> offered =
        Lists.concat(
            saved.manifest().learnt(), saved.graph().tables().stream().map(Node::name).toList());
    Map<String, Node> taken = new HashMap<>();
    for (String name : offered) {
      Node learnt = saved.graph().node(name).orElseThrow();
      Optional<Node> own =
          graph
              .node(name)
              .filter(node -> node.definition().getClass() == learnt.definition().getClass());
      if (own.isPresent() && !own.get().type().equals(learnt.type())) {
        throw new IngotException(
            "%s: %s is %s, but %s has it as %s"
                .formatted(own.get().place(), name, own.get().type(), saved.file(), learnt.type()));
      }
      own.ifPresent(node -> taken.put(name, learnt));
    }
    if (taken.isEmpty()) {
      throw new IngotException(
          "%s: has learnt %s, none of which graph %s has"
              .formatted(saved.file(), offered, graph.name()));
    }
    // The job that trained may have drawn the other random parameters from another seed.
    for (Node own : graph.nodes()) {
      if (own.definition() instanceof Definition.Parameter
          && own.initializer() instanceof Initializer.Glorot) {
        saved
            .graph()
            .node(own.name())
            .filter(
                drawn ->
                    drawn.definition() instanceof Definition.Parameter
                        && drawn.type().equals(own.type()))
            .ifPresent(drawn -> taken.put(own.name(), drawn));
      }
    }
    List<String> unused = offered.stream().filter(name -> !taken.containsKey(name)).toList();
    List<String> untouched = weights.stream().filter(name -> !taken.containsKey(name)).toList();
    if (!unused.isEmpty()) {
      notices.accept(
          "%s: graph %s has no use for %s".formatted(saved.file(), graph.name(), unused));
    }
    if (!untouched.isEmpty()) {
      notices.accept(
          "%s: has not learnt %s, which start as the graph says"
              .formatted(saved.file(), untouched));
    }
    return new JobGraph(
        graph.withInitializers(node -> taken.getOrDefault(node.name(), node).initializer()),
        jar,
        weights,
        Optional.of(saved));
  }

  /** Returns the labels' names, if the checkpoint was trained on text. */
  public Optional<ClassNames> classes() {
    return checkpoint.map(saved -> saved.manifest().classes());
  }

  /** Returns a copy of a parameter's value. */
  public Tensor parameter(String name) {
    if (jar.isPresent()) {
      throw new IngotException(jar.get() + ": is compiled already, so it shows no parameter");
    }
    Tensor value =
        graph
            .node(name)
            .filter(node -> node.definition() instanceof Definition.Parameter)
            .orElseThrow(
                () -> new IngotException("graph " + graph.name() + " has no parameter " + name))
            .load();
    Tensor copy = Tensor.zeros(value.elementType(), value.shape());
    value.copyTo(copy);
    return copy;
  }

  /** Tells whether a file is named as a compiled model is. */
  private static boolean isJar(Path file) {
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
