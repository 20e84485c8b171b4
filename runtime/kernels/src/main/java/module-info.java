// CPU kernels: generators of machine code, and loops in Java. It is open for the reader of stored
// plans.
open module dev.ingot.runtime.kernels {
  requires transitive dev.ingot.ops;
  requires static org.jetbrains.annotations;
  requires static org.jspecify;

  exports dev.ingot.runtime.aarch64;
  exports dev.ingot.runtime.isa;
  exports dev.ingot.runtime.jit;
  exports dev.ingot.runtime.jit.attention;
  exports dev.ingot.runtime.jit.conv;
  exports dev.ingot.runtime.jit.gemm;
  exports dev.ingot.runtime.jit.recurrent;
  exports dev.ingot.runtime.jit.rows;
  exports dev.ingot.runtime.jit.trees;
  exports dev.ingot.runtime.layout;
  exports dev.ingot.runtime.loops;
  exports dev.ingot.runtime.loops.ensemble;
  exports dev.ingot.runtime.loops.image;
  exports dev.ingot.runtime.loops.index;
  exports dev.ingot.runtime.loops.numeric;
  exports dev.ingot.runtime.loops.pointwise;
  exports dev.ingot.runtime.loops.quantized;
  exports dev.ingot.runtime.loops.reduce;
  exports dev.ingot.runtime.shape;
  exports dev.ingot.runtime.x86;
}
