package dev.ingot.runtime.cuda.driver;

import jcuda.driver.CUgraph;
import jcuda.driver.CUgraphExec;
import jcuda.driver.JCudaDriver;

/** Owns a CUDA graph: work that a queue has captured, and can then start with one call. */
public final class Replay implements AutoCloseable {
  final CUgraphExec executable = new CUgraphExec();

  Replay(CUgraph graph) {
    Status.check(() -> JCudaDriver.cuGraphInstantiate(executable, graph, 0), "instantiate a graph");
  }

  @Override
  public void close() {
    Status.of(() -> JCudaDriver.cuGraphExecDestroy(executable));
  }
}
