// The binding of oneDNN and OpenMP.
module dev.ingot.runtime.onednn {
  requires transitive dev.ingot.runtime.host;
  requires transitive dev.ingot.runtime.planner;
  requires org.bytedeco.dnnl;
  requires org.bytedeco.javacpp;
  requires org.bytedeco.opencl;
  requires static org.jetbrains.annotations;
  requires static org.jspecify;

  exports dev.ingot.runtime.dnnl;
}
