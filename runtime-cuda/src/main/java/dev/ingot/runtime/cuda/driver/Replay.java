package dev.ingot.runtime.cuda.driver;

import jcuda.driver.CUgraph;
import jcuda.driver.CUgraphExec;
import jcuda.driver.CUresult;
import jcuda.driver.JCudaDriver;

/** Owns a CUDA graph: work that a queue has captured, and can then start with one call. */
public final class Replay implements AutoCloseable {
  final CUgraphExec executable = new CUgraphExec();

  Replay(CUgraph graph) {
    int code = JCudaDriver.cuGraphInstantiate(executable, graph, 0);
    if (code == CUresult.CUDA_ERROR_OUT_OF_MEMORY) {
      throw new OutOfGpuMemoryException(
          "the GPU has no room for the graph of a plan: free its memory");
    }
    Status.check(code, "instantiate a graph");
  }

  @Override
  public void close() {
    JCudaDriver.cuGraphExecDestroy(executable);
  }
}
