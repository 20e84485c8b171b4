// Ops, types, sizes and views. It is open for the reader of stored plans.
open module dev.ingot.ops {
  requires transitive dev.ingot.tensor;
  requires static org.jetbrains.annotations;
  requires static org.jspecify;

  exports dev.ingot.ir.list;
  exports dev.ingot.ir.op;
  exports dev.ingot.ir.type;
  exports dev.ingot.ir.view;
}
