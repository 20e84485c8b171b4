package dev.ingot.compiler.plan;

import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.op.Indexing;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.TensorType;
import dev.ingot.runtime.Cpu;
import dev.ingot.runtime.LoadOptions;
import dev.ingot.runtime.Model;
import dev.ingot.runtime.PlanStep;
import dev.ingot.runtime.table.TableStore;
import dev.ingot.tensor.Tensor;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The schedule of a model for one machine and one set of input shapes. It comes from the generated
 * class and the runtime's planner, so it is what runs.
 *
 * @param machine what it is planned for, in words such as {@code avx2 with 1 thread}
 * @param inputs the type of each input with all its sizes, in order
 * @param steps those of {@link Model#plan}, whose nodes are values of the placed graph
 */
public record PlannedStage(String machine, Map<String, TensorType> inputs, List<PlanStep> steps) {
  /**
   * Plans a model without running it, and needs neither its tables' rows nor a GPU.
   *
   * @param loader loads the class that was generated from {@code placed}
   * @param cpu a fixed processor, or none for this machine
   */
  public static PlannedStage plan(
      Graph placed,
      Function<LoadOptions, Model> loader,
      Map<String, Tensor> inputs,
      Optional<Cpu> cpu,
      int threads) {
    LoadOptions options = LoadOptions.defaults().withThreads(threads).forPlanning();
    try (TableStore noRows = placed.tables().isEmpty() ? null : TableStore.embedded();
        Model model = loader.apply(noRows == null ? options : options.withTables(noRows))) {
      return of(
          placed,
          "%s with %d thread%s"
              .formatted(
                  cpu.map(Cpu::toString).orElse("this machine"), threads, threads == 1 ? "" : "s"),
          inputs,
          cpu.map(fixed -> model.plan(inputs, fixed, threads)).orElseGet(() -> model.plan(inputs)));
    }
  }

  /** Describes the {@code steps} that the model of {@code placed} takes for {@code inputs}. */
  public static PlannedStage of(
      Graph placed, String machine, Map<String, Tensor> inputs, List<PlanStep> steps) {
    Map<String, TensorType> types = new LinkedHashMap<>();
    inputs.forEach((name, tensor) -> types.put(name, typeOf(tensor)));
    return new PlannedStage(
        machine,
        Collections.unmodifiableMap(types),
        steps.stream().map(step -> inTermsOf(placed, step)).toList());
  }

  /** Returns the steps that cover any of these nodes of the placed graph. */
  public List<PlanStep> stepsOf(List<Node> nodes) {
    List<String> names = nodes.stream().map(Node::name).toList();
    return steps.stream().filter(step -> !Collections.disjoint(step.nodes(), names)).toList();
  }

  private static TensorType typeOf(Tensor tensor) {
    long[] shape = tensor.shape();
    return new TensorType(
        tensor.elementType(),
        IntStream.range(0, shape.length)
            .mapToObj(axis -> shape[axis] == Tensor.RAGGED ? Dim.RAGGED : Dim.of(shape[axis]))
            .toList());
  }

  /** Generated code has no syncs for tables, and has values that the placed graph lacks. */
  private static PlanStep inTermsOf(Graph placed, PlanStep step) {
    return step.explained(
        step.nodes().stream()
            .flatMap(name -> placed.nodeAnywhere(name).stream())
            .flatMap(node -> withTableSyncs(placed, node))
            .map(Node::name)
            .distinct()
            .toList(),
        step.reasons());
  }

  private static Stream<Node> withTableSyncs(Graph placed, Node node) {
    if (node.is(Indexing.EMBEDDING_BAG)) {
      return Stream.of(node.operand(0), node).filter(Node::isWork);
    }
    if (node.is(Indexing.EMBEDDING_BAG_PUSH)) {
      return Stream.concat(Stream.of(node), placed.users(node).stream());
    }
    boolean endsPush =
        node.operands().size() == 2 && node.operand(1).is(Indexing.EMBEDDING_BAG_PUSH);
    return endsPush ? Stream.of(node.operand(1), node) : Stream.of(node);
  }
}
