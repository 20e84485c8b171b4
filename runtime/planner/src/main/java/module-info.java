// The planner, which turns a recorded program into steps. It is open for the reader of stored
// plans.
open module dev.ingot.runtime.planner {
  requires transitive dev.ingot.runtime.kernels;
  requires static org.jetbrains.annotations;
  requires static org.jspecify;

  exports dev.ingot.runtime.lowering;
  exports dev.ingot.runtime.lowering.choice;
  exports dev.ingot.runtime.lowering.emit;
  exports dev.ingot.runtime.lowering.epilogue;
  exports dev.ingot.runtime.lowering.family;
  exports dev.ingot.runtime.lowering.jit;
  exports dev.ingot.runtime.lowering.passes;
  exports dev.ingot.runtime.machine;
  exports dev.ingot.runtime.primitive;
  exports dev.ingot.runtime.program;
  exports dev.ingot.runtime.schedule;
  exports dev.ingot.runtime.tiling;
  exports dev.ingot.runtime.tiling.attention;
  exports dev.ingot.runtime.tiling.conv;
  exports dev.ingot.runtime.tiling.gemm;
  exports dev.ingot.runtime.tiling.recurrent;
  exports dev.ingot.runtime.tiling.rows;
}
