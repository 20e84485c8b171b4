package dev.ingot.compiler.viewer;

import dev.ingot.compiler.viewer.GraphLayout.BoxSize;
import dev.ingot.compiler.viewer.GraphLayout.Edge;
import dev.ingot.compiler.viewer.GraphLayout.Frame;
import dev.ingot.compiler.viewer.GraphLayout.Point;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.eclipse.elk.alg.layered.LayeredLayoutProvider;
import org.eclipse.elk.alg.layered.options.LayeredOptions;
import org.eclipse.elk.alg.layered.options.LayeringStrategy;
import org.eclipse.elk.alg.layered.options.NodePlacementStrategy;
import org.eclipse.elk.core.data.LayoutMetaDataService;
import org.eclipse.elk.core.math.ElkPadding;
import org.eclipse.elk.core.options.Direction;
import org.eclipse.elk.core.options.EdgeRouting;
import org.eclipse.elk.core.options.PortConstraints;
import org.eclipse.elk.core.options.PortSide;
import org.eclipse.elk.core.util.BasicProgressMonitor;
import org.eclipse.elk.graph.ElkEdge;
import org.eclipse.elk.graph.ElkEdgeSection;
import org.eclipse.elk.graph.ElkNode;
import org.eclipse.elk.graph.ElkPort;
import org.eclipse.elk.graph.util.ElkGraphUtil;

/** Lays boxes out from top to bottom with the Eclipse Layout Kernel, whose types stay in here. */
final class Elk {
  private static final double PORT_GAP = 28;

  /** ELK reads rows from positions, so rows start further apart than any box is high. */
  private static final double ROW_PITCH = 1000;

  /** ELK recurses along paths. A stack is only reserved, so its unused part costs nothing. */
  private static final long STACK_BYTES = 512L << 20;

  /** Above this many boxes and edge segments, the strategies that look best take too long. */
  private static final int LARGE = 2000;

  static {
    // This registers how ELK copies the default values of its options.
    LayoutMetaDataService.getInstance(Elk.class.getClassLoader());
  }

  private record ElkConnection(
      int from, int to, ElkPort start, ElkPort end, Optional<ElkEdge> route) {}

  private final ElkNode root = ElkGraphUtil.createGraph();
  private final List<ElkNode> boxes = new ArrayList<>();
  private final List<ElkPort> outlets = new ArrayList<>();
  private final List<ElkConnection> connections = new ArrayList<>();
  private final Layers layers;

  private Elk(Layers layers) {
    this.layers = layers;
  }

  /** Takes the size of each box and the distinct boxes that it reads, which all come before it. */
  static GraphLayout arrange(List<BoxSize> sizes, List<List<Integer>> reads) {
    Elk elk = new Elk(new Layers(reads));
    for (int box = 0; box < sizes.size(); box++) {
      elk.addBox(box, sizes.get(box));
      elk.addEdges(box, reads.get(box));
    }
    elk.configure();
    return CompletableFuture.supplyAsync(
            elk::run, task -> new Thread(null, task, "ingot-layout", STACK_BYTES).start())
        .join();
  }

  private void configure() {
    int segments =
        connections.stream()
            .filter(connection -> connection.route().isPresent())
            .mapToInt(connection -> layers.row(connection.to()) - layers.row(connection.from()))
            .sum();
    boolean large = boxes.size() + segments > LARGE;
    root.setProperty(LayeredOptions.DIRECTION, Direction.DOWN);
    root.setProperty(LayeredOptions.EDGE_ROUTING, EdgeRouting.ORTHOGONAL);
    root.setProperty(LayeredOptions.LAYERING_STRATEGY, LayeringStrategy.INTERACTIVE);
    root.setProperty(LayeredOptions.THOROUGHNESS, large ? 1 : 7);
    root.setProperty(
        LayeredOptions.NODE_PLACEMENT_STRATEGY,
        large ? NodePlacementStrategy.BRANDES_KOEPF : NodePlacementStrategy.NETWORK_SIMPLEX);
    root.setProperty(LayeredOptions.PADDING, new ElkPadding(24));
    root.setProperty(LayeredOptions.SPACING_NODE_NODE, 28.0);
    root.setProperty(LayeredOptions.SPACING_EDGE_NODE, 20.0);
    root.setProperty(LayeredOptions.SPACING_COMPONENT_COMPONENT, 48.0);
    root.setProperty(LayeredOptions.SPACING_NODE_NODE_BETWEEN_LAYERS, 26.0);
    root.setProperty(LayeredOptions.SPACING_EDGE_NODE_BETWEEN_LAYERS, 18.0);
  }

  private void addBox(int index, BoxSize size) {
    ElkNode box = ElkGraphUtil.createNode(root);
    box.setDimensions(size.width(), size.height());
    box.setY(ROW_PITCH * layers.row(index));
    box.setProperty(LayeredOptions.PORT_CONSTRAINTS, PortConstraints.FIXED_POS);
    boxes.add(box);
    outlets.add(port(box, PortSide.SOUTH, 0));
  }

  /** Operands arrive in order from left to right, with the trunk in the middle. */
  private void addEdges(int to, List<Integer> operands) {
    if (operands.isEmpty()) {
      return;
    }
    ElkNode box = boxes.get(to);
    int trunk = operands.indexOf(layers.trunk(operands));
    double gap = Math.min(PORT_GAP, box.getWidth() / 2 / operands.size());
    for (int i = 0; i < operands.size(); i++) {
      int from = operands.get(i);
      ElkPort start = outlets.get(from);
      ElkPort end = port(box, PortSide.NORTH, gap * (i - trunk));
      Optional<ElkEdge> route = Optional.empty();
      if (layers.isRouted(from, to)) {
        ElkEdge edge = ElkGraphUtil.createSimpleEdge(start, end);
        // A trunk edge that skips rows starts a shortcut, which should give way to the main path.
        boolean straight = i == trunk && layers.row(to) == layers.row(from) + 1;
        edge.setProperty(LayeredOptions.PRIORITY_STRAIGHTNESS, straight ? 50 : 0);
        route = Optional.of(edge);
      }
      connections.add(new ElkConnection(from, to, start, end, route));
    }
  }

  private static ElkPort port(ElkNode box, PortSide side, double fromMiddle) {
    ElkPort port = ElkGraphUtil.createPort(box);
    port.setProperty(LayeredOptions.PORT_SIDE, side);
    port.setLocation(box.getWidth() / 2 + fromMiddle, side == PortSide.SOUTH ? box.getHeight() : 0);
    return port;
  }

  private GraphLayout run() {
    new LayeredLayoutProvider().layout(root, new BasicProgressMonitor());
    return new GraphLayout(
        pixel(root.getWidth()),
        pixel(root.getHeight()),
        boxes.stream().map(Elk::frame).toList(),
        connections.stream().map(Elk::edge).toList());
  }

  private static Frame frame(ElkNode box) {
    return new Frame(
        pixel(box.getX()), pixel(box.getY()), pixel(box.getWidth()), pixel(box.getHeight()));
  }

  private static Edge edge(ElkConnection connection) {
    List<Point> points = new ArrayList<>(List.of(point(connection.start())));
    for (ElkEdgeSection section :
        connection.route().<List<ElkEdgeSection>>map(ElkEdge::getSections).orElse(List.of())) {
      section
          .getBendPoints()
          .forEach(bend -> points.add(new Point(pixel(bend.getX()), pixel(bend.getY()))));
    }
    points.add(point(connection.end()));
    return new Edge(connection.from(), connection.to(), connection.route().isPresent(), points);
  }

  private static Point point(ElkPort port) {
    ElkNode box = port.getParent();
    return new Point(pixel(box.getX() + port.getX()), pixel(box.getY() + port.getY()));
  }

  private static int pixel(double coordinate) {
    return (int) Math.round(coordinate);
  }
}
