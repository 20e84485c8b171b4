// Native memory, threads, and weights in memory or on disk.
module dev.ingot.runtime.host {
  requires transitive dev.ingot.runtime.kernels;
  requires com.sun.jna;
  requires java.logging;
  requires jdk.unsupported;
  requires static org.jetbrains.annotations;
  requires static org.jspecify;

  exports dev.ingot.runtime.cpu;
  exports dev.ingot.runtime.disk;
  exports dev.ingot.runtime.ffi;
  exports dev.ingot.runtime.log;
  exports dev.ingot.runtime.memory;
  exports dev.ingot.runtime.offheap;
  exports dev.ingot.runtime.offload;
  exports dev.ingot.runtime.thread;
  exports dev.ingot.runtime.weights;
}
