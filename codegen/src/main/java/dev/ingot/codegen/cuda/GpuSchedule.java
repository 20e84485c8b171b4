package dev.ingot.codegen.cuda;

import dev.ingot.ir.graph.Device;
import dev.ingot.ir.graph.Graph;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * What a placed graph does on its GPU.
 *
 * @param init the steps that run once, at load
 * @param calls the steps of each segment, of which a straight-line model has one. A segment that is
 *     all on the host has none.
 * @param source the CUDA C++ of all kernels
 */
public record GpuSchedule(
    int ordinal, List<GpuStep> init, List<List<GpuStep>> calls, String source) {

  /**
   * Lowers graphs in which every crossing has its sync. It gives nothing if no node is on a GPU.
   *
   * @param decodes whether the model has state, as a decoder does
   */
  public static Optional<GpuSchedule> of(List<Graph> segments, boolean decodes) {
    return segments.stream()
        .flatMap(GpuSchedule::gpus)
        .findFirst()
        .map(gpu -> lower(gpu, segments, decodes));
  }

  private static GpuSchedule lower(Device.Cuda gpu, List<Graph> segments, boolean decodes) {
    KernelLibrary library = new KernelLibrary();
    Set<String> copyNames = new HashSet<>();
    List<GpuStep> init = new ArrayList<>();
    List<List<GpuStep>> calls = new ArrayList<>();
    for (Graph segment : segments) {
      if (gpus(segment).findAny().isEmpty()) {
        calls.add(List.of());
      } else {
        GpuLowering lowering =
            new GpuLowering(new GpuEmitter(segment, library, copyNames), decodes);
        calls.add(lowering.lower());
        init.addAll(lowering.init());
      }
    }
    return new GpuSchedule(gpu.ordinal(), List.copyOf(init), List.copyOf(calls), library.source());
  }

  private static Stream<Device.Cuda> gpus(Graph graph) {
    return graph.nodes().stream()
        .map(node -> node.site().deviceOrHost())
        .filter(Device.Cuda.class::isInstance)
        .map(Device.Cuda.class::cast);
  }
}
