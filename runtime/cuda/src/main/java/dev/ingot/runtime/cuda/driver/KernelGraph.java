package dev.ingot.runtime.cuda.driver;

import java.util.Arrays;
import java.util.List;
import jcuda.driver.CUgraph;
import jcuda.driver.CUgraphExec;
import jcuda.driver.CUgraphNode;
import jcuda.driver.JCudaDriver;

/**
 * Owns a CUDA graph of kernels that run one after the other, and that a queue starts with one call.
 * It is built node by node, since any other library in the process could spoil a stream's capture.
 */
public final class KernelGraph implements AutoCloseable {
  final CUgraphExec executable = new CUgraphExec();

  /** An update names its node, so the graph must outlive what was instantiated from it. */
  private final CUgraph graph = new CUgraph();

  private final CUgraphNode[] nodes;
  private final KernelCall[] calls;

  public KernelGraph(List<KernelCall> kernels) {
    calls = kernels.toArray(KernelCall[]::new);
    nodes = new CUgraphNode[calls.length];
    CudaStatus.check(() -> JCudaDriver.cuGraphCreate(graph, 0), "create a graph");
    try {
      for (int i = 0; i < calls.length; i++) {
        nodes[i] = add(calls[i], Arrays.copyOfRange(nodes, Math.max(i - 1, 0), i));
      }
      CudaStatus.check(
          () -> JCudaDriver.cuGraphInstantiate(executable, graph, 0), "instantiate a graph");
    } catch (RuntimeException | Error failure) {
      CudaStatus.of(() -> JCudaDriver.cuGraphDestroy(graph));
      throw failure;
    }
  }

  /** Has the graph run as many other kernels. The driver hears only of those that differ. */
  public void update(List<KernelCall> kernels) {
    for (int i = 0; i < calls.length; i++) {
      KernelCall call = kernels.get(i);
      if (!call.isSameAs(calls[i])) {
        CUgraphNode node = nodes[i];
        CudaStatus.check(
            () -> JCudaDriver.cuGraphExecKernelNodeSetParams(executable, node, call.asNode()),
            "update a graph");
        calls[i] = call;
      }
    }
  }

  @Override
  public void close() {
    CudaStatus.of(() -> JCudaDriver.cuGraphExecDestroy(executable));
    CudaStatus.of(() -> JCudaDriver.cuGraphDestroy(graph));
  }

  private CUgraphNode add(KernelCall call, CUgraphNode[] before) {
    CUgraphNode node = new CUgraphNode();
    CudaStatus.check(
        () ->
            JCudaDriver.cuGraphAddKernelNode(
                node, graph, before.length == 0 ? null : before, before.length, call.asNode()),
        "add " + call.grid.kernel() + " to a graph");
    return node;
  }
}
