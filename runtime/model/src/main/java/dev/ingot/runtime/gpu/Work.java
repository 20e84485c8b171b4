package dev.ingot.runtime.gpu;

/** How the work of a launch is spread over a GPU. */
public sealed interface Work permits Work.Grid, TiledMatmul {
  /** Settles the kernel and its grid for a GPU of so many multiprocessors. */
  Grid on(int multiprocessors);

  /** Returns twice the multiplications of a matmul, and 0 for anything else. */
  default long operations() {
    return 0;
  }

  /**
   * A kernel and the geometry of its launch.
   *
   * @param parts how many blocks share each sum, which is the grid's second axis
   * @param scratchBytes the memory in which those blocks leave their parts
   */
  record Grid(
      String kernel, long blocks, int parts, int threads, int sharedBytes, long scratchBytes)
      implements Work {
    @Override
    public Grid on(int multiprocessors) {
      return this;
    }
  }
}
