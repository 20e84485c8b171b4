package dev.ingot.runtime.cuda.driver;

import dev.ingot.runtime.gpu.Work;
import jcuda.Pointer;
import jcuda.driver.CUfunction;

/** A kernel with its grid and its arguments. */
public final class KernelCall {
  final Work.Grid grid;
  final CUfunction function;
  final Pointer parameters;

  /** Prepares a launch, whose one parameter has the bytes of {@code struct}. */
  public KernelCall(KernelModule module, Work.Grid grid, byte[] struct) {
    this.grid = grid;
    this.function = module.function(grid.kernel(), grid.sharedBytes());
    this.parameters = Pointer.to(Pointer.to(struct));
  }
}
