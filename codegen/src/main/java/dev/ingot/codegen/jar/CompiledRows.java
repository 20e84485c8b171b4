package dev.ingot.codegen.jar;

import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.runtime.table.Selection;
import dev.ingot.runtime.table.TableStore;
import dev.ingot.tensor.AtomicFile;
import dev.ingot.tensor.IngotException;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.List;

/** The rows of a graph's tables, as the resource from which its model starts. */
public final class CompiledRows implements AtomicFile.Contents {
  private final TableStore store;
  private final Selection selection;

  CompiledRows(Graph graph, TableStore store) {
    this.store = store;
    this.selection = Selection.all().withOnlyTables(check(graph, store));
  }

  /**
   * Checks that {@code store} has each table of the graph, in its width, and returns their names.
   */
  public static List<String> check(Graph graph, TableStore store) {
    List<Node> tables = graph.tables();
    if (tables.isEmpty()) {
      throw new IngotException("rows are given, but the graph " + graph.name() + " has no table");
    }
    for (Node table : tables) {
      try {
        store.table(table.name());
        store.sparse(table.name(), (int) table.type().size(1).value());
      } catch (IngotException e) {
        throw new IngotException(table.place() + ": " + e.getMessage(), e);
      }
    }
    return tables.stream().map(Node::name).toList();
  }

  @Override
  public void writeTo(OutputStream out) throws IOException {
    store.write(out, selection);
  }

  byte[] toBytes() {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try {
      writeTo(bytes);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return bytes.toByteArray();
  }
}
