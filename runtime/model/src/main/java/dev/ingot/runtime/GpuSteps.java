package dev.ingot.runtime;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;

import dev.ingot.ir.list.Lists;
import dev.ingot.runtime.disk.Residency;
import dev.ingot.runtime.gpu.Command;
import dev.ingot.runtime.gpu.Explanation;
import dev.ingot.runtime.gpu.GpuProgram;
import dev.ingot.runtime.gpu.ParameterDelivery;
import dev.ingot.runtime.gpu.TiledMatmul;
import dev.ingot.runtime.gpu.Work;
import dev.ingot.runtime.offload.ParameterOffload;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.jetbrains.annotations.ApiStatus;

/**
 * Lists the steps of a GPU model's call, with their reasons. It needs no GPU, so the compiler shows
 * the same list that a loaded model reports.
 *
 * @param init what the model runs at load, which makes its parameters
 * @param multiprocessors the size of the GPU, which decides the tiles of matmuls
 * @hidden
 */
@ApiStatus.Internal
public record GpuSteps(GpuProgram init, Optional<ParameterOffload> offload, int multiprocessors) {
  /**
   * Returns the steps of {@code call}.
   *
   * @param onHost plans a program that runs on the processor
   */
  public List<PlanStep> of(GpuProgram call, Function<Command.OnHost, List<PlanStep>> onHost) {
    Map<Integer, List<Explanation>> explanations =
        call.explanations().stream().collect(groupingBy(Explanation::command));
    Map<Integer, ParameterDelivery> deliveries =
        deliveries(call).stream().collect(toMap(ParameterDelivery::firstReader, same -> same));
    Set<String> onDisk = onDisk();
    List<PlanStep> steps = new ArrayList<>();
    List<String> empty = new ArrayList<>();
    for (int i = 0; i < call.commands().size(); i++) {
      Command command = call.commands().get(i);
      List<Explanation> said = explanations.getOrDefault(i, List.of());
      List<String> nodes = said.stream().flatMap(each -> each.nodes().stream()).toList();
      if (deliveries.containsKey(i)) {
        steps.add(describe(deliveries.get(i), describe(call, command).node(), nodes, onDisk));
      }
      if (command instanceof Command.OnHost program) {
        onHost.apply(program).forEach(step -> steps.add(explainOnHost(step, said)));
      } else if (command instanceof Command.Launch launch && call.bytes(launch.result()) == 0) {
        empty.addAll(nodes);
      } else {
        List<String> reasons = reasons(said, command, empty);
        steps.add(describe(call, command).explained(Lists.concat(empty, nodes), reasons));
        empty.clear();
      }
    }
    return steps;
  }

  /** Returns the transfers of parameters in a call, of which there are none without offload. */
  public List<ParameterDelivery> deliveries(GpuProgram call) {
    return offload
        .map(settings -> ParameterDelivery.schedule(init, call, settings.bufferBytes()))
        .orElse(List.of());
  }

  /** Decides which of the GPU's parameters stay in the host's memory. They choose first. */
  public Residency residency() {
    Map<Long, Long> elements = new HashMap<>();
    for (Command command : init.commands()) {
      if (command instanceof Command.Load load) {
        elements.put(load.offset(), init.type(load.buffer()).shape().product());
      }
    }
    Residency residency = new Residency(offload.orElse(ParameterOffload.NONE));
    residency.decide(elements);
    return residency;
  }

  /** Returns the buffers that are made from a weight on disk. Each follows its weight's load. */
  private Set<String> onDisk() {
    Residency residency = residency();
    Set<String> buffers = new HashSet<>();
    boolean fromDisk = false;
    for (Command command : init.commands()) {
      if (command instanceof Command.Load load) {
        fromDisk = residency.isOnDisk(load.offset());
        if (fromDisk) {
          buffers.add(load.buffer());
        }
      } else if (fromDisk && command instanceof Command.Launch packing) {
        buffers.add(packing.result());
      }
    }
    return buffers;
  }

  /** Describes an upload, a download or a launch, without its nodes and reasons. */
  public PlanStep describe(GpuProgram call, Command command) {
    if (command instanceof Command.Upload upload) {
      return transfer(call, upload.buffer(), "upload");
    }
    if (command instanceof Command.Download download) {
      return transfer(call, download.value(), "download");
    }
    Command.Launch launch = (Command.Launch) command;
    Work.Grid grid = launch.work().on(multiprocessors);
    long read =
        launch.reads().stream()
            .mapToLong(buffer -> (call.types().containsKey(buffer) ? call : init).bytes(buffer))
            .sum();
    return new PlanStep(
        launch.node(),
        launch.kind(),
        grid.kernel() + (grid.parts() == 1 ? "" : " in " + grid.parts() + " parts"),
        launch.postOps(),
        call.type(launch.result()).toString(),
        launch.work().operations(),
        call.bytes(launch.result()) + read);
  }

  private PlanStep describe(
      ParameterDelivery delivery, String reader, List<String> nodes, Set<String> onDisk) {
    ParameterOffload settings = offload.orElseThrow();
    List<String> reasons = new ArrayList<>();
    reasons.add(
        "offload: waits for %s, which one of %d buffers fetches while earlier kernels run"
            .formatted(
                quoted(delivery.offsets().keySet().stream().toList()), settings.bufferCount()));
    List<String> read = delivery.offsets().keySet().stream().filter(onDisk::contains).toList();
    if (!read.isEmpty()) {
      reasons.add("offload: max_in_cpu has no room for " + quoted(read) + ", so the disk is read");
    }
    if (delivery.bytes() > settings.bufferBytes()) {
      reasons.add(
          "offload: the buffer grows beyond buffer_size, as a kernel reads its parameters whole");
    }
    String type = "u8[" + delivery.bytes() + "]";
    return new PlanStep(
        reader, "sync", "parameters", List.of(), type, 0, delivery.bytes(), nodes, reasons, false);
  }

  private List<String> reasons(List<Explanation> said, Command command, List<String> empty) {
    List<String> reasons = new ArrayList<>();
    said.forEach(each -> reasons.addAll(each.reasons()));
    if (command instanceof Command.Launch launch && launch.work() instanceof TiledMatmul matmul) {
      reasons.add("tile: " + matmul.explain(multiprocessors));
    }
    if (!empty.isEmpty()) {
      reasons.add("algorithm: no launch for " + quoted(empty) + ", as there are no elements");
    }
    return reasons;
  }

  private static PlanStep explainOnHost(PlanStep step, List<Explanation> said) {
    List<String> placement =
        said.stream()
            .filter(each -> !Collections.disjoint(each.nodes(), step.nodes()))
            .flatMap(each -> each.reasons().stream())
            .toList();
    return step.explained(step.nodes(), Lists.concat(placement, step.reasons()));
  }

  private static PlanStep transfer(GpuProgram call, String name, String direction) {
    if (call.caches().containsKey(name)) {
      return new PlanStep(name, "sync", "in place", List.of(), call.type(name).toString(), 0, 0);
    }
    return new PlanStep(
        name, "sync", direction, List.of(), call.type(name).toString(), 0, call.bytes(name));
  }

  private static String quoted(List<String> names) {
    return names.stream().distinct().collect(joining("`, `", "`", "`"));
  }
}
