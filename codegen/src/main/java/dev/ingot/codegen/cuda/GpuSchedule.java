package dev.ingot.codegen.cuda;

import dev.ingot.ir.graph.Device;
import dev.ingot.ir.graph.Graph;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * What a placed graph does on its GPU.
 *
 * @param init the steps that run once, at load
 * @param call the steps of each call
 * @param source the CUDA C++ of all kernels
 */
public record GpuSchedule(int ordinal, List<GpuStep> init, List<GpuStep> call, String source) {
  /**
   * Lowers a graph in which every crossing has its sync. It gives nothing if no node is on a GPU.
   */
  public static Optional<GpuSchedule> of(Graph placed) {
    return placed.nodes().stream()
        .flatMap(
            node ->
                node.site().deviceOrHost() instanceof Device.Cuda gpu
                    ? Stream.of(gpu)
                    : Stream.empty())
        .findFirst()
        .map(gpu -> new GpuLowering(placed).lower(gpu.ordinal()));
  }
}
