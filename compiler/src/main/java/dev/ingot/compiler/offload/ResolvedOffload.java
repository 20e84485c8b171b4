package dev.ingot.compiler.offload;

import dev.ingot.ir.graph.Definition;
import dev.ingot.ir.graph.Device;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.list.Lists;
import dev.ingot.runtime.offload.Offload;
import dev.ingot.runtime.offload.OffloadDevice;
import dev.ingot.runtime.offload.ParameterOffload;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The offload settings that some options come to for one model, which may be a compiled one. The
 * runtime's planner schedules the transfers.
 *
 * @param streams whether each call then moves a parameter
 * @param notices what a user should know about the settings
 */
public record ResolvedOffload(Offload settings, boolean streams, List<String> notices) {
  /** Works out the settings for a placed graph, if offload or a memory budget is given. */
  public static Optional<ResolvedOffload> of(
      Graph graph, Optional<Offload> offload, Optional<MemoryBudget> memoryBudget) {
    if (offload.isEmpty() && memoryBudget.isEmpty()) {
      return Optional.empty();
    }
    Offload given = offload.orElse(Offload.NONE);
    ParameterOffload parameters =
        memoryBudget
            .map(budget -> budget.settings(graph, given.parameters()))
            .orElse(given.parameters());
    Offload settings = new Offload(parameters, given.optimizer());
    boolean streams = streams(graph, parameters);
    List<String> notices =
        Lists.concat(
            memoryBudget.isPresent()
                ? List.of("the memory budget allows " + MemoryBudget.json(parameters))
                : List.of(),
            streams ? List.of() : whyNothingMoves(graph, settings, memoryBudget));
    return Optional.of(new ResolvedOffload(settings, streams, notices));
  }

  /** Returns this with notices, such as those about the file of settings, before its own. */
  public ResolvedOffload after(List<String> earlier) {
    return new ResolvedOffload(settings, streams, Lists.concat(earlier, notices));
  }

  private static boolean streams(Graph graph, ParameterOffload settings) {
    boolean gpuReadsOne =
        parameters(graph)
            .flatMap(parameter -> graph.users(parameter).stream())
            .anyMatch(user -> user.site().deviceOrHost() instanceof Device.Cuda);
    return switch (settings.device()) {
      case NONE -> false;
      case CPU -> gpuReadsOne;
      case NVME -> gpuReadsOne || elements(graph) > settings.maxInCpu();
    };
  }

  private static Stream<Node> parameters(Graph graph) {
    return graph.allNodes().stream()
        .filter(node -> node.definition() instanceof Definition.Parameter);
  }

  private static long elements(Graph graph) {
    return parameters(graph).mapToLong(node -> node.type().elementCount().value()).sum();
  }

  private static List<String> whyNothingMoves(
      Graph graph, Offload settings, Optional<MemoryBudget> memoryBudget) {
    ParameterOffload parameters = settings.parameters();
    if (parameters.device() == OffloadDevice.NONE
        && settings.optimizer().device() != OffloadDevice.NONE) {
      return List.of();
    }
    boolean onGpu =
        graph.allNodes().stream()
            .anyMatch(node -> node.site().deviceOrHost() instanceof Device.Cuda);
    String reason =
        switch (parameters.device()) {
          case NONE -> "offload_param is absent or has the device " + OffloadDevice.NONE;
          case CPU -> onGpu ? "the GPU reads none" : "the model runs on the CPU";
          case NVME -> whyAllStay(elements(graph), parameters, memoryBudget);
        };
    return List.of("no parameter is offloaded, as " + reason);
  }

  /** To a training step, the parameters that it trains are inputs. */
  private static String whyAllStay(
      long elements, ParameterOffload parameters, Optional<MemoryBudget> memoryBudget) {
    if (elements == 0) {
      return "the model has no frozen one, and those that are being trained stay in memory";
    }
    String room =
        memoryBudget.isPresent()
            ? "the memory budget"
            : "max_in_cpu, which is " + parameters.maxInCpu();
    return "the " + elements + " frozen elements fit in " + room;
  }
}
