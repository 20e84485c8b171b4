package dev.ingot.compiler.offload;

import dev.ingot.compiler.CompileOptions;
import dev.ingot.compiler.inspect.Inspection;
import dev.ingot.compiler.place.Offloading;
import dev.ingot.ir.Stage;
import dev.ingot.ir.graph.Definition;
import dev.ingot.ir.graph.Device;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.list.Lists;
import dev.ingot.runtime.offload.Offload;
import dev.ingot.runtime.offload.OffloadDevice;
import dev.ingot.runtime.offload.ParameterOffload;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The offload that some options ask for, worked out for one model, which may be a compiled one.
 *
 * @param inspection the model with the syncs that follow from the settings, and notices about them
 */
public record OffloadPlan(Offload settings, Inspection inspection) {
  /** Places the parameters of a {@code placed} model, if the options say anything of offload. */
  public static Optional<OffloadPlan> of(Inspection placed, CompileOptions options) {
    if (!options.asksForOffload()) {
      return Optional.empty();
    }
    Graph graph = placed.graph();
    Offload given = options.offload().orElse(Offload.NONE);
    ParameterOffload parameters =
        options
            .memoryBudget()
            .map(budget -> budget.settings(graph, given.parameters()))
            .orElse(given.parameters());
    Offload settings = new Offload(parameters, given.optimizer());
    Offloading.Result result = Offloading.place(graph, parameters);
    Map<Stage, Graph> graphs = new EnumMap<>(placed.graphs());
    graphs.put(Stage.PLACED, result.graph());
    List<String> notices =
        Lists.concat(
            options.memoryBudget().isPresent()
                ? List.of("the memory budget allows " + MemoryBudget.json(parameters))
                : List.of(),
            Offloading.streams(result.graph())
                ? List.of()
                : whyNothingMoves(graph, settings, options));
    return Optional.of(
        new OffloadPlan(
            settings,
            new Inspection(
                graphs,
                Lists.concat(placed.remarks(), result.remarks()),
                placed.folded(),
                Lists.concat(placed.notices(), notices),
                placed.sourceNodes())));
  }

  private static List<String> whyNothingMoves(
      Graph graph, Offload settings, CompileOptions options) {
    ParameterOffload parameters = settings.parameters();
    if (parameters.device() == OffloadDevice.NONE
        && settings.optimizer().device() != OffloadDevice.NONE) {
      return List.of();
    }
    long elements =
        graph.nodes().stream()
            .filter(node -> node.definition() instanceof Definition.Parameter)
            .mapToLong(node -> node.type().elementCount().value())
            .sum();
    boolean onGpu =
        graph.nodes().stream().anyMatch(node -> node.site().deviceOrHost() instanceof Device.Cuda);
    String reason =
        switch (parameters.device()) {
          case NONE -> "offload_param is absent or has the device " + OffloadDevice.NONE;
          case CPU -> onGpu ? "the GPU reads none" : "the model runs on the CPU";
          case NVME -> whyAllStay(elements, parameters, options);
        };
    return List.of("no parameter is offloaded, as " + reason);
  }

  /** To a training step, the parameters that it trains are inputs. */
  private static String whyAllStay(
      long elements, ParameterOffload parameters, CompileOptions options) {
    if (elements == 0) {
      return "the model has no frozen one, and those that are being trained stay in memory";
    }
    String room =
        options.memoryBudget().isPresent()
            ? "the memory budget"
            : "max_in_cpu, which is " + parameters.maxInCpu();
    return "the " + elements + " frozen elements fit in " + room;
  }
}
