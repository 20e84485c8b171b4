package dev.ingot.codegen.cuda;

import dev.ingot.codegen.cuda.GpuRemarks.Decision;
import dev.ingot.ir.graph.Definition;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.graph.Verifier;
import dev.ingot.ir.list.Lists;
import dev.ingot.ir.op.Assertion;
import dev.ingot.ir.op.Attributes;
import dev.ingot.ir.op.Conversion;
import dev.ingot.ir.op.Movement;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.Placement;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.TensorType;
import dev.ingot.ir.type.TypeException;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.IngotException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/** Turns a placed graph into steps, phase by phase. Views only change how later kernels address. */
final class GpuLowering {
  private final Graph graph;
  private final GpuEmitter emitter;
  private final GpuRemarks remarks;
  private final Inlining inlining;
  private final Map<Node, View> views = new HashMap<>();

  /** By their concat. */
  private final Map<Node, CacheAppend> appends = new LinkedHashMap<>();

  /** By their linear node. */
  private final Map<Node, LogitsLayer> logits = new LinkedHashMap<>();

  /** Takes whether the model has state, so that a sequence may want only its last logits. */
  GpuLowering(GpuEmitter emitter, boolean decodes) {
    this.graph = emitter.graph();
    this.emitter = emitter;
    this.remarks = emitter.remarks();
    this.inlining = new Inlining(graph, remarks);
    Verifier.verifyPlacement(graph);
    for (Node node : graph.nodes()) {
      CacheAppend.at(graph, node, emitter.isFactorInHalves(node))
          .ifPresent(found -> appends.put(node, found));
    }
    for (int output = 0; decodes && output < graph.outputs().size(); output++) {
      LogitsLayer.behind(graph, output).ifPresent(found -> logits.put(found.linear(), found));
    }
  }

  /** Returns the steps of a call. */
  List<GpuStep> lower() {
    Phases phases = new Phases(graph);
    Map<String, Dim> blanks = blanks();
    for (int phase = 0; phase < phases.count(); phase++) {
      if (phase % 2 == 0) {
        phases.onHost(phase, blanks).ifPresent(this::runOnHost);
      } else {
        phases.nodes(phase).stream()
            .filter(node -> node.is(Placement.SYNC))
            .forEach(sync -> lowerAt(sync.operand(0), () -> upload(sync)));
        phases.nodes(phase).stream()
            .filter(node -> !node.is(Placement.SYNC))
            .forEach(node -> lowerAt(node, () -> views.put(node, compute(node))));
        phases.nodes(phase + 1).stream()
            .filter(node -> node.is(Placement.SYNC))
            .forEach(sync -> lowerAt(sync.operand(0), () -> download(sync)));
      }
    }
    List<GpuStep> call = new ArrayList<>();
    if (emitter.call().stream().anyMatch(GpuStep.OnHost.class::isInstance)) {
      blanks.forEach((name, size) -> call.add(new GpuStep.Blank(name, size)));
    }
    appends.values().forEach(append -> call.add(new GpuStep.Append(append)));
    logits
        .values()
        .forEach(layer -> call.add(new GpuStep.Positions(layer.output(), layer.positions())));
    call.addAll(emitter.call());
    return List.copyOf(call);
  }

  /** Strides multiply sizes, and so can overflow where the node's type does not. */
  private static void lowerAt(Node node, Runnable lowering) {
    try {
      lowering.run();
    } catch (TypeException e) {
      throw new IngotException(node.place() + ": " + e.getMessage(), e);
    }
  }

  private void runOnHost(Graph part) {
    emitter.call().add(new GpuStep.OnHost(part));
    for (Node node : part.work()) {
      String reason =
          GpuKernels.objection(node)
              .map(
                  objection ->
                      Decision.FALLBACK.reason("%s runs on the host, as %s", node, objection))
              .orElse(
                  Decision.PLACEMENT.reason(
                      "%s is placed on the host, by a pin or so that fewer bytes move", node));
      emitter.call().add(new GpuStep.Explain(List.of(node.name()), List.of(reason)));
    }
  }

  private void upload(Node sync) {
    Node value = sync.operand(0);
    boolean once = sync.site().once();
    if (once) {
      emitter.init().add(new GpuStep.Load(sync.name(), value));
    } else {
      emitter.call().add(new GpuStep.Upload(sync.name(), value.name()));
      remarks.add(sync, Decision.TRANSFER, "%s is on the host, and the GPU reads it", value);
      emitter.call().add(remarks.cover(sync));
    }
    views.put(
        sync,
        View.rowMajor(
            new Backing.Buffer(sync.name(), once, value.type().element()),
            value.type().element(),
            value.type().shape()));
  }

  private void download(Node sync) {
    View dense = appendBefore(sync).map(this::downloadable).orElseGet(() -> downloadable(sync));
    LogitsLayer layer = logits.get(sync.operand(0));
    TensorType type = layer == null ? sync.type() : layer.cut(sync.type());
    String buffer = ((Backing.Buffer) dense.backing()).name();
    emitter.call().add(new GpuStep.Download(sync.name(), buffer, type));
    remarks.add(
        sync,
        Decision.TRANSFER,
        graph.isOutput(sync) ? "%s is an output" : "the host reads %s",
        sync);
    emitter.call().add(remarks.cover(sync));
  }

  private View downloadable(Node sync) {
    View value = view(sync.operand(0));
    ElementType type = sync.type().element();
    String form = value.storedType() == type ? "row-major" : "in " + type;
    return emitter.rowMajor(value, type, sync, "the host takes its values " + form);
  }

  /** A cache has room to spare only in a sequence, which leaves it on the GPU. */
  private View downloadable(CacheAppend append) {
    View cache = view(append.concat());
    ElementType type = append.download().type().element();
    return append.stored() == type
        ? cache
        : emitter.rowMajor(
            cache.sliced(append.axis(), Dim.ZERO, append.downloaded(), 1),
            type,
            append.download(),
            "the host takes a cache in " + type + ", unless a sequence keeps it");
  }

  /** Finds the cache that {@code sync} downloads. */
  private Optional<CacheAppend> appendBefore(Node sync) {
    return appends.values().stream().filter(append -> append.download().equals(sync)).findFirst();
  }

  /** Tells whether a cast needs no kernel, as the readers of its buffer convert the elements. */
  private boolean isFreeCast(Node node) {
    return CacheAppend.isWidening(node)
        || (node.is(Conversion.CAST)
            && graph.users(node).stream().anyMatch(user -> appendBefore(user).isPresent()));
  }

  private View compute(Node node) {
    List<View> operands = node.operands().stream().map(this::view).toList();
    if (node.is(Assertion.ASSERT)) {
      emitter.check(operands.get(1), node);
      emitter.call().add(remarks.cover(node));
      return operands.get(0);
    }
    if (isFreeCast(node)) {
      remarks.add(
          node, Decision.VIEW, "%s moves nothing, as its readers convert what they load", node);
      return operands.get(0);
    }
    Optional<OpCall> plain = node.plainCall();
    if (plain.isEmpty() || !(plain.get().op() instanceof Movement movement)) {
      return inlining.of(node, operands).orElseGet(() -> launch(node, operands));
    }
    OpCall call = plain.get();
    View x = operands.get(0);
    List<Dim> shape = node.type().shape();
    Optional<View> strided =
        switch (movement) {
          case IDENTITY -> Optional.of(x);
          case TRANSPOSE -> Optional.of(x.picked(call.get(Movement.PERM)));
          case EXPAND -> Optional.of(x.stretched(shape));
          case SLICE ->
              Optional.of(
                  x.sliced(
                      call.get(Attributes.AXIS),
                      call.get(Movement.START),
                      call.get(Attributes.SIZE),
                      call.get(Movement.STEP)));
          case RESHAPE -> x.reshaped(shape);
        };
    if (strided.isPresent()) {
      remarks.add(
          node, Decision.VIEW, "%s moves nothing, as its readers address it by strides", node);
      return strided.get();
    }
    return emitter.rowMajor(x, node, "no strides give its new shape").reshaped(shape).orElseThrow();
  }

  private View launch(Node node, List<View> operands) {
    LogitsLayer layer = logits.get(node);
    NodeKernel kernel =
        layer == null
            ? new NodeKernel(emitter, node, operands)
            : new NodeKernel(emitter, node, layer.cut(operands), layer::cut);
    if (layer != null) {
      kernel.explain("for a sequence that wants only the last position, it computes no other");
    }
    CacheAppend append = appends.get(node);
    View result = append == null ? GpuKernels.write(kernel) : ElementKernels.append(kernel, append);
    emitter.call().add(remarks.cover(node));
    return result;
  }

  private View view(Node node) {
    return node.definition() instanceof Definition.Literal literal
        ? View.rowMajor(new Backing.Literal(literal.value()), ElementType.F32, List.of())
        : Objects.requireNonNull(views.get(node));
  }

  /** Puts each parameter's packing right after its load, and frees what no call reads. */
  List<GpuStep> init() {
    Set<String> needed = new HashSet<>();
    for (GpuStep step : emitter.call()) {
      if (step instanceof GpuStep.Launch launch) {
        needed.addAll(launch.reads());
      } else if (step instanceof GpuStep.Download download) {
        needed.add(download.buffer());
      }
    }
    Map<String, String> parameters = new HashMap<>();
    Map<String, List<GpuStep>> steps = new LinkedHashMap<>();
    Map<String, List<GpuStep>> releases = new HashMap<>();
    for (GpuStep step : emitter.init()) {
      String buffer =
          step instanceof GpuStep.Launch copy ? copy.result() : ((GpuStep.Load) step).buffer();
      String parameter =
          step instanceof GpuStep.Launch copy
              ? Objects.requireNonNull(parameters.get(copy.reads().get(0)))
              : buffer;
      parameters.put(buffer, parameter);
      steps.computeIfAbsent(parameter, any -> new ArrayList<>()).add(step);
      if (!needed.contains(buffer)) {
        releases
            .computeIfAbsent(parameter, any -> new ArrayList<>())
            .add(new GpuStep.Release(buffer));
      }
    }
    return steps.entrySet().stream()
        .flatMap(
            entry ->
                Lists.concat(entry.getValue(), releases.getOrDefault(entry.getKey(), List.of()))
                    .stream())
        .toList();
  }

  private Map<String, Dim> blanks() {
    Map<String, Dim> blanks = new LinkedHashMap<>();
    for (Node input : graph.inputs()) {
      for (Dim size : input.type().shape()) {
        if (size.symbolName().isPresent() && !blanks.containsValue(size)) {
          String name = size.symbolName().get() + ".size";
          while (graph.node(name).isPresent()) {
            name += "_";
          }
          blanks.put(name, size);
        }
      }
    }
    return blanks;
  }
}
