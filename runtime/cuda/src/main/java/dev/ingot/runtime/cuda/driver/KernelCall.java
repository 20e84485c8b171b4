package dev.ingot.runtime.cuda.driver;

import dev.ingot.runtime.gpu.Work;
import java.util.Arrays;
import jcuda.Pointer;
import jcuda.driver.CUDA_KERNEL_NODE_PARAMS;
import jcuda.driver.CUfunction;

/** A kernel with its grid and its arguments. */
public final class KernelCall {
  final Work.Grid grid;
  final CUfunction function;
  private final byte[] struct;

  /** Prepares a launch, whose one parameter has the bytes of {@code struct}. */
  public KernelCall(KernelModule module, Work.Grid grid, byte[] struct) {
    this.grid = grid;
    this.function = module.function(grid.kernel(), grid.sharedBytes());
    this.struct = struct;
  }

  Pointer parameters() {
    return Pointer.to(Pointer.to(struct));
  }

  boolean isSameAs(KernelCall other) {
    return grid.equals(other.grid) && Arrays.equals(struct, other.struct);
  }

  CUDA_KERNEL_NODE_PARAMS asNode() {
    CUDA_KERNEL_NODE_PARAMS node = new CUDA_KERNEL_NODE_PARAMS();
    node.func = function;
    node.gridDimX = Math.toIntExact(grid.blocks());
    node.gridDimY = grid.parts();
    node.gridDimZ = 1;
    node.blockDimX = grid.threads();
    node.blockDimY = 1;
    node.blockDimZ = 1;
    node.sharedMemBytes = grid.sharedBytes();
    node.kernelParams = parameters();
    return node;
  }
}
