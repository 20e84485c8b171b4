package dev.ingot.ignite;

import dev.ingot.runtime.table.TableStore;

class EmbeddedStoreTest extends StoreContract {
  @Override
  TableStore open() {
    return TableStore.embedded();
  }
}
