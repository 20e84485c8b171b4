package dev.ingot.runtime.table;

class EmbeddedStoreTest extends StoreContract {
  @Override
  TableStore open() {
    return TableStore.embedded();
  }
}
