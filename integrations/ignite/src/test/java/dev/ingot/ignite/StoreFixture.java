package dev.ingot.ignite;

import dev.ingot.runtime.table.Selection;
import dev.ingot.runtime.table.TableSettings;
import dev.ingot.runtime.table.TableStore;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.TestInfo;
import org.junit.jupiter.api.io.TempDir;

/** Gives each test an open store. Its tables are named after it, so tests can share servers. */
abstract class StoreFixture {
  static final TableSettings DEFAULTS = TableSettings.defaults();

  @TempDir Path folder;
  TableStore store;
  String name;

  abstract TableStore open();

  @BeforeEach
  void start(TestInfo test) {
    store = open();
    name = test.getTestMethod().orElseThrow().getName();
  }

  @AfterEach
  void stop() {
    store.close();
  }

  Selection own() {
    return Selection.all().withOnlyTables(List.of(name));
  }

  static void inParallel(int threads, IntConsumer work) {
    IntStream.range(0, threads)
        .mapToObj(i -> CompletableFuture.runAsync(() -> work.accept(i), r -> new Thread(r).start()))
        .toList()
        .forEach(CompletableFuture::join);
  }
}
