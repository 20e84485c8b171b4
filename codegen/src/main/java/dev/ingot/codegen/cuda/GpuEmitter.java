package dev.ingot.codegen.cuda;

import dev.ingot.codegen.cuda.GpuRemarks.Decision;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.list.Lists;
import dev.ingot.ir.op.Assertion;
import dev.ingot.ir.op.Movement;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.TensorType;
import dev.ingot.tensor.ElementType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Collects a model's steps and kernels, and makes the copies that put operands in order. */
final class GpuEmitter {
  private static final int MAP_THREADS = 256;

  private final Graph graph;
  private final HalfStorage halfStorage;
  private final GpuRemarks remarks = new GpuRemarks();
  private final KernelLibrary library;
  private final List<GpuStep> init = new ArrayList<>();
  private final List<GpuStep> call = new ArrayList<>();
  private final Map<List<Object>, View> copies = new HashMap<>();
  private final Set<String> copyNames;

  /** Takes the kernels and the names of copies, which all segments of a model share. */
  GpuEmitter(Graph graph, KernelLibrary library, Set<String> copyNames) {
    this.library = library;
    this.copyNames = copyNames;
    this.graph = graph;
    this.halfStorage = new HalfStorage(graph);
  }

  Graph graph() {
    return graph;
  }

  GpuRemarks remarks() {
    return remarks;
  }

  List<GpuStep> init() {
    return init;
  }

  List<GpuStep> call() {
    return call;
  }

  /**
   * Returns {@code view} as a row-major buffer, which is a copy unless it is one already.
   *
   * @param need why the reader wants that, as a clause
   */
  View rowMajor(View view, Node reader, String need) {
    return rowMajor(view, view.storedType(), reader, need);
  }

  /** As the other {@code rowMajor}, for a buffer of the type {@code stored}. */
  View rowMajor(View view, ElementType stored, Node reader, String need) {
    boolean ready =
        view.backing() instanceof Backing.Buffer
            && view.storedType() == stored
            && view.offset().is(0)
            && view.isDenseFrom(0);
    return ready ? view : copy(view, view.shape(), stored, reader, need);
  }

  /**
   * Returns {@code view} as a matmul reads it: in the precision's type, with whole chunks along its
   * last axis, which zeros may lengthen, and with no gaps from the axis {@code denseFrom} on.
   */
  View asFactor(View view, int denseFrom, Node reader) {
    ElementType factor = Tiling.factorType(graph.precision());
    int chunk = Tiling.stepsPerChunk(graph.precision());
    int last = view.rank() - 1;
    Dim length = view.shape().get(last);
    boolean whole = View.isMultiple(length, chunk);
    List<String> needs = new ArrayList<>();
    if (view.storedType() != factor) {
      needs.add(factor.isHalf() ? "in 16 bits" : "in f32");
    }
    if (!whole) {
      needs.add("in rows padded from " + length + " to a multiple of " + chunk);
    } else if (!view.isAlignedAlong(last, chunk) || !view.isDenseFrom(denseFrom)) {
      needs.add("contiguous and aligned along its sum");
    }
    if (needs.isEmpty()) {
      return view;
    }
    Dim padded = whole ? length : length.plus(chunk - 1L).floorDiv(chunk).times(chunk);
    return copy(
        view,
        Lists.concat(view.shape().subList(0, last), List.of(padded)),
        factor,
        reader,
        "a matmul reads its factors " + String.join(" and ", needs));
  }

  /** Returns {@code view} with each block along its last axis rounded to 8 bits, for a matmul. */
  View rounded(View view, int block, Node reader) {
    return copies.computeIfAbsent(
        List.of(view, block),
        any -> {
          ElementType factor = Tiling.factorType(graph.precision());
          View made =
              View.rowMajor(
                  new Backing.Buffer(copyName(view), false, factor), view.element(), view.shape());
          launchMap("round", reader, List.of(), CompressedRows.rounding(view, made, block), made);
          explainCopy(view, false, reader, "its reader rounds it to 8 bits");
          return made;
        });
  }

  /**
   * Adds the kernel of an {@code assert}, which fails the call unless all of {@code holds} is true.
   */
  void check(View holds, Node assertion) {
    KernelStruct k = new KernelStruct();
    k.line("INLINE void compute(int first) const {");
    k.line("if (!$) refuse();", k.element(holds, Coordinate.split("first", holds.shape())));
    k.line("}");
    View unread =
        View.rowMajor(
            new Backing.Buffer(assertion.name(), false, holds.element()),
            holds.element(),
            holds.shape());
    launchMap("assert", assertion, List.of(), k, unread);
    call.add(
        new GpuStep.Refusal(
            assertion.label(), assertion.plainCall().orElseThrow().get(Assertion.MESSAGE)));
  }

  /** See {@link HalfStorage#isFactor}. */
  boolean isFactorInHalves(Node node) {
    return halfStorage.isFactor(node);
  }

  /** Decides the type of the buffer that {@code node} writes. */
  ElementType storedType(Node node) {
    return halfStorage.decide(node, remarks) ? ElementType.F16 : node.type().element();
  }

  /**
   * Adds a kernel of the {@code Map} skeleton, which has a thread for each vector of the result.
   */
  void launchMap(String kind, Node node, List<String> postOps, KernelStruct struct, View result) {
    launchMap(kind, node, postOps, struct, result, result.count());
  }

  /** As the other {@code launchMap}, for a kernel that writes only so many of the elements. */
  void launchMap(
      String kind, Node node, List<String> postOps, KernelStruct struct, View result, Dim written) {
    Dim items = written.floorDiv(struct.lanes());
    struct.sizeMethod("count", items);
    launch(
        kind,
        node,
        postOps,
        struct,
        result,
        List.of(new KernelLibrary.Form("", "Map<$>")),
        GpuStep.BlockGrid.covering(items, MAP_THREADS, MAP_THREADS, 0));
  }

  void launch(
      String kind,
      Node node,
      List<String> postOps,
      KernelStruct struct,
      View result,
      List<KernelLibrary.Form> forms,
      GpuStep.LaunchShape launchShape) {
    Backing.Buffer buffer = (Backing.Buffer) result.backing();
    GpuStep step =
        new GpuStep.Launch(
            library.add(kind, struct.body(result), forms),
            node,
            struct.covered(),
            postOps,
            struct.reads().stream().map(Backing.Buffer::name).toList(),
            struct.sizes(),
            buffer.name(),
            new TensorType(buffer.stored(), List.of(result.count())),
            launchShape);
    (buffer.constant() ? init : call).add(step);
  }

  /** Copies to a row-major buffer of {@code shape}, once for all readers, and in init if it can. */
  private View copy(View view, List<Dim> shape, ElementType stored, Node reader, String need) {
    List<Object> key = List.of(view, shape, stored);
    View made = copies.get(key);
    if (made == null) {
      boolean constant = view.isConstant() && !view.count().is(0);
      made =
          View.rowMajor(
              new Backing.Buffer(copyName(view), constant, stored), view.element(), shape);
      copies.put(key, made);
      launchMap("copy", reader, List.of(), copyKernel(view, made), made);
      explainCopy(view, constant, reader, need);
    } else {
      remarks.add(reader, Decision.LAYOUT, "shares an earlier copy of %s", quoted(view));
    }
    return made;
  }

  /**
   * A copy in {@code init} is no step of a call, so its reader tells of it. A reshape is its copy.
   */
  private void explainCopy(View source, boolean atLoad, Node reader, String need) {
    if (atLoad) {
      remarks.add(
          reader, Decision.LAYOUT, "%s is packed once at load, as %s", quoted(source), need);
    } else if (reader.is(Movement.RESHAPE)) {
      remarks.add(reader, Decision.LAYOUT, "%s is a copy, as %s", reader, need);
      call.add(remarks.cover(reader));
    } else {
      String reason = Decision.LAYOUT.reason("%s is copied, as %s", quoted(source), need);
      call.add(new GpuStep.Explain(List.of(reader.name()), List.of(reason)));
    }
  }

  private static String quoted(View view) {
    return view.backing() instanceof Backing.Buffer buffer ? "`" + buffer.name() + "`" : "a number";
  }

  /** Writes a copy whose target may be longer along its last axis, where it gets zeros. */
  private static KernelStruct copyKernel(View source, View target) {
    KernelStruct k = new KernelStruct();
    int last = source.rank() - 1;
    List<Coordinate> from = Coordinate.split("first", target.shape());
    List<Coordinate> to = from;
    if (last >= 0 && View.isWholeVectors(target.shape().get(last))) {
      k.useVectors();
      to = Coordinate.replacing(from, last, from.get(last).withLanes());
    }
    k.line("INLINE void compute(int item) const {");
    k.line("int first = item * $;", k.lanes());
    if (target.shape().equals(source.shape())) {
      k.line("auto values = $;", k.vector(source, to));
    } else {
      k.line("Lanes<f32, $> values;", k.lanes());
      k.forEachLane();
      Coordinate position = Coordinate.of(k.let("$ + lane", from.get(last)));
      k.line(
          "values[lane] = $ < $ ? $ : 0;",
          position,
          source.shape().get(last),
          k.element(source, Coordinate.replacing(from, last, position)));
      k.closeBlocks();
    }
    k.store(target, to, "values");
    k.line("}");
    return k;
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
