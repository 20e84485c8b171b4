package dev.ingot.runtime.tiling.gemm;

import dev.ingot.ir.op.Binary;
import dev.ingot.runtime.jit.Epilogue;
import dev.ingot.runtime.jit.Strides;
import dev.ingot.runtime.schedule.Location;
import dev.ingot.runtime.tiling.Range;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/**
 * How a GEMM ends one slab of its depth. Each slab but the first adds the sums so far. The last
 * applies the output's post-ops, and any other leaves its sums waiting in scratch memory.
 *
 * @param waiting the strides of the sums between two slabs
 */
record SlabEnding(boolean first, boolean last, Strides waiting) {
  static SlabEnding of(Range slab, long depth, Strides waiting) {
    return new SlabEnding(slab.start() == 0, slab.end() == depth, waiting);
  }

  /** Returns the slab's epilogue, given that of the output. */
  Epilogue epilogue(Supplier<Epilogue> ofOutput) {
    Epilogue end = last ? ofOutput.get() : Epilogue.storing(waiting);
    return first ? end : end.after(Binary.ADD, waiting);
  }

  /** Returns a new list of the addresses of {@link #epilogue}, given those of the output. */
  List<Location> addresses(Location waitingSums, Supplier<List<Location>> ofOutput) {
    List<Location> addresses = new ArrayList<>(last ? ofOutput.get() : List.of(waitingSums));
    if (!first) {
      addresses.add(1, waitingSums);
    }
    return addresses;
  }
}
