package dev.ingot.codegen.cuda;

import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.list.Lists;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.TensorType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Collects a model's steps and kernels, and makes the copies that put operands in order. */
final class GpuEmitter {
  private static final int MAP_THREADS = 256;

  private final Graph graph;
  private final KernelLibrary library = new KernelLibrary();
  private final List<GpuStep> init = new ArrayList<>();
  private final List<GpuStep> call = new ArrayList<>();
  private final Map<List<Object>, View> copies = new HashMap<>();
  private final Set<String> copyNames = new HashSet<>();

  GpuEmitter(Graph graph) {
    this.graph = graph;
  }

  Graph graph() {
    return graph;
  }

  List<GpuStep> init() {
    return init;
  }

  List<GpuStep> call() {
    return call;
  }

  String source() {
    return library.source();
  }

  /** Returns {@code view} as a row-major buffer, which is a copy unless it is one already. */
  View rowMajor(View view, Node reader) {
    boolean ready =
        view.backing() instanceof Backing.Buffer && view.offset().is(0) && view.isDenseFrom(0);
    return ready ? view : copy(view, view.shape(), reader);
  }

  /**
   * Returns {@code view} with whole vectors along its last axis, which zeros may lengthen, and with
   * no gaps from the axis {@code denseFrom} on.
   */
  View inVectors(View view, int denseFrom, Node reader) {
    int last = view.rank() - 1;
    Dim length = view.shape().get(last);
    boolean whole = View.isWholeVectors(length);
    if (whole && view.hasVectorsAlong(last) && view.isDenseFrom(denseFrom)) {
      return view;
    }
    Dim padded =
        whole ? length : length.plus(View.VECTOR - 1).floorDiv(View.VECTOR).times(View.VECTOR);
    return copy(view, Lists.concat(view.shape().subList(0, last), List.of(padded)), reader);
  }

  /**
   * Adds a kernel of the {@code Map} skeleton, which has a thread for each vector of the result.
   */
  void launchMap(String kind, Node node, List<String> postOps, KernelStruct struct, View result) {
    Dim items = result.count().floorDiv(struct.lanes());
    struct.sizeMethod("count", items);
    launch(
        kind,
        node,
        postOps,
        struct,
        result,
        List.of(new KernelLibrary.Form("", "Map<$>")),
        GpuStep.Blocks.covering(items, MAP_THREADS, MAP_THREADS, 0));
  }

  void launch(
      String kind,
      Node node,
      List<String> postOps,
      KernelStruct struct,
      View result,
      List<KernelLibrary.Form> forms,
      GpuStep.Spread spread) {
    Backing.Buffer buffer = (Backing.Buffer) result.backing();
    GpuStep step =
        new GpuStep.Launch(
            library.add(kind, struct.body(result.element()), forms),
            node,
            struct.covered(),
            postOps,
            struct.reads().stream().map(Backing.Buffer::name).toList(),
            struct.sizes(),
            buffer.name(),
            new TensorType(result.element(), List.of(result.count())),
            spread);
    (buffer.constant() ? init : call).add(step);
  }

  /** Copies to a row-major buffer of {@code shape}, once for all readers, and in init if it can. */
  private View copy(View view, List<Dim> shape, Node reader) {
    List<Object> key = List.of(view, shape);
    View made = copies.get(key);
    if (made == null) {
      boolean constant = view.isConstant() && !view.count().is(0);
      made = View.rowMajor(new Backing.Buffer(copyName(view), constant), view.element(), shape);
      copies.put(key, made);
      KernelStruct k = new KernelStruct();
      k.line("INLINE void compute(int item) const {");
      List<Coordinate> at = Coordinate.split("item", shape);
      String element = k.element(view, at);
      if (!shape.equals(view.shape())) {
        int last = view.rank() - 1;
        element = k.text("$ < $ ? $ : 0", at.get(last), view.shape().get(last), element);
      }
      k.line("out[item] = $;", element);
      k.line("}");
      launchMap("copy", reader, List.of(), k, made);
    }
    return made;
  }

  private String copyName(View view) {
    String stem =
        (view.backing() instanceof Backing.Buffer buffer ? buffer.name() : "literal") + ".copy";
    String name = stem;
    for (int i = 2; graph.node(name).isPresent() || !copyNames.add(name); i++) {
      name = stem + i;
    }
    return name;
  }
}
