package dev.ingot.compiler.inspect;

import dev.ingot.compiler.viewer.Viewer;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.graph.Source;
import dev.ingot.ir.graph.Stage;
import dev.ingot.patterns.rewrite.Remark;
import dev.ingot.tensor.IngotException;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/**
 * All that is known of one compilation. Callers must not change its graphs.
 *
 * <pre>{@code
 * System.out.print(Ingot.compile(Path.of("block.ir")).inspection().why("y"));
 * }</pre>
 *
 * @param graphs the graph at each known stage, in order
 * @param folded the source nodes that the importer worked out itself, or found unused
 * @param notices what a user should know, such as a weight that was converted or a rule that never
 *     applied
 * @param sourceNodes how many nodes the user's model has
 */
public record Inspection(
    Map<Stage, Graph> graphs,
    List<Remark> remarks,
    List<Source> folded,
    List<String> notices,
    int sourceNodes) {
  public Inspection {
    graphs = Collections.unmodifiableMap(new EnumMap<>(graphs));
    remarks = List.copyOf(remarks);
    folded = List.copyOf(folded);
    notices = List.copyOf(notices);
  }

  /** Describes a graph whose history is not known, such as that of a compiled jar. */
  public static Inspection ofPlaced(Graph graph) {
    return new Inspection(
        Map.of(Stage.PLACED, graph), List.of(), List.of(), List.of(), graph.work().size());
  }

  public Stage lastStage() {
    return Collections.max(graphs.keySet());
  }

  /** Returns the graph of the last stage. */
  public Graph graph() {
    return graph(lastStage());
  }

  public Graph graph(Stage stage) {
    Graph graph = graphs.get(stage);
    if (graph == null) {
      throw new IngotException(
          "the stage " + stage + " is not kept here; there is only " + graphs.keySet());
    }
    return graph;
  }

  /** Returns this as it stood when {@code stage} had just been made. */
  public Inspection upTo(Stage stage) {
    Map<Stage, Graph> earlier = new EnumMap<>(graphs);
    earlier.keySet().removeIf(other -> other.compareTo(stage) >= 0);
    earlier.put(stage, graph(stage));
    List<Remark> made =
        remarks.stream().filter(remark -> remark.stage().compareTo(stage) <= 0).toList();
    return new Inspection(earlier, made, folded, notices, sourceNodes);
  }

  /** Tells the story of a node, from import to kernel. Its own name or its value's will do. */
  public String why(String name) {
    return new Story(this, name).tell();
  }

  /** Returns the kernels that do the work of a source node, named by itself or by its value. */
  public List<Node> kernelsOf(String name) {
    return new Story(this, name).kernels();
  }

  /** Returns the remarks that concern a source node, named by itself or by its value. */
  public List<Remark> remarksOn(String name) {
    return new Story(this, name).remarks();
  }

  /** Returns the viewer's page, with the time of any nodes of the last stage as heat. */
  public String page(Map<String, Double> millisByNode) {
    return Viewer.html(graphs, remarks, folded, notices, millisByNode);
  }

  /** Returns a few lines: nodes before and after, kernels by kind, and near misses. */
  public String summary() {
    return Summary.of(this);
  }
}
