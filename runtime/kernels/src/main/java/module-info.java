// CPU kernels: generators of machine code, and loops in Java. It is open for the reader of stored
// plans.
open module dev.ingot.runtime.kernels {
  requires transitive dev.ingot.ops;
  requires static org.jetbrains.annotations;
  requires static org.jspecify;

  exports dev.ingot.runtime.aarch64;
  exports dev.ingot.runtime.isa;
  exports dev.ingot.runtime.jit;
  exports dev.ingot.runtime.layout;
  exports dev.ingot.runtime.loops;
  exports dev.ingot.runtime.shape;
  exports dev.ingot.runtime.x86;
}
