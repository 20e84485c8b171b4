package dev.ingot.ignite;

import dev.ingot.runtime.table.TableStore;
import org.junit.jupiter.api.Nested;

/** What every storage must do. */
abstract class StoreContract {
  abstract TableStore open();

  @Nested
  class SparseTables extends SparseTableContract {
    @Override
    TableStore open() {
      return StoreContract.this.open();
    }
  }

  @Nested
  class DenseTables extends DenseTableContract {
    @Override
    TableStore open() {
      return StoreContract.this.open();
    }
  }

  @Nested
  class Messaging extends MessagingContract {
    @Override
    TableStore open() {
      return StoreContract.this.open();
    }
  }
}
