// Tables of embeddings, and their optimisers.
module dev.ingot.runtime.tables {
  requires transitive dev.ingot.runtime.host;
  requires static org.jetbrains.annotations;
  requires static org.jspecify;

  exports dev.ingot.runtime.table;
  exports dev.ingot.runtime.table.row;

  uses dev.ingot.runtime.table.ServerProvider;
}
