// Loads and calls a compiled model. A module that has one requires only this.
module dev.ingot.runtime {
  requires transitive dev.ingot.runtime.onednn;
  requires transitive dev.ingot.runtime.tables;
  requires static jdk.jfr;
  requires static org.jetbrains.annotations;
  requires static org.jspecify;

  exports dev.ingot.runtime;
  exports dev.ingot.runtime.aot;
  exports dev.ingot.runtime.flow;
  exports dev.ingot.runtime.gpu;
  exports dev.ingot.runtime.lookup;
  exports dev.ingot.runtime.plan;
  exports dev.ingot.runtime.state;
  exports dev.ingot.runtime.tuning;

  uses dev.ingot.runtime.GpuProvider;
  uses dev.ingot.runtime.ffi.NativeBundle;
}
