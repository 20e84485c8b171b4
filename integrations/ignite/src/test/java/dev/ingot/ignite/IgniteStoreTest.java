package dev.ingot.ignite;

import dev.ingot.runtime.table.TableStore;

class IgniteStoreTest extends StoreContract {
  @Override
  TableStore open() {
    return TableStore.connect(LocalServers.shared().all());
  }
}
