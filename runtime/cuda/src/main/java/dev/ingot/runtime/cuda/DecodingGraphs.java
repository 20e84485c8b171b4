package dev.ingot.runtime.cuda;

import dev.ingot.runtime.cuda.driver.KernelCall;
import dev.ingot.runtime.cuda.driver.KernelGraph;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The CUDA graphs of one stream's calls that append to a KV cache. No such call has the sizes of
 * the one before, but it has the same kernels, so it updates that one's graphs instead of building
 * its own.
 */
final class DecodingGraphs implements AutoCloseable {
  /** A kernel whose result is empty is left out, so one phase may need several graphs. */
  private record Key(int phase, int kernels) {}

  private final Map<Key, KernelGraph> graphs = new HashMap<>();

  /** Returns the graph of a plan's phase, which runs {@code kernels} until the next such call. */
  KernelGraph of(int phase, List<KernelCall> kernels) {
    KernelGraph graph =
        graphs.computeIfAbsent(new Key(phase, kernels.size()), any -> new KernelGraph(kernels));
    graph.update(kernels);
    return graph;
  }

  @Override
  public void close() {
    graphs.values().forEach(KernelGraph::close);
  }
}
