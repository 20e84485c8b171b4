// Tensors, element types and their files. It is open for the reader of stored plans.
open module dev.ingot.tensor {
  requires static java.desktop;
  requires static org.apache.commons.io;
  requires static org.jetbrains.annotations;
  requires static org.jspecify;

  exports dev.ingot.tensor;
  exports dev.ingot.tensor.file;
  exports dev.ingot.tensor.limit;
  exports dev.ingot.tensor.picture;
  exports dev.ingot.tensor.random;
  exports dev.ingot.tensor.staging;
}
