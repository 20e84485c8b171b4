package dev.ingot.runtime.table;

import dev.ingot.runtime.table.row.RowBlock;
import dev.ingot.runtime.table.row.RowView;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/**
 * Writes one save: a frame with the mode, then for each table its spec, its contents and an empty
 * frame, then another empty frame. Equal tables give equal bytes, whatever storage holds them.
 */
final class TableWriter {
  private static final int FLOATS_PER_FRAME = 1 << 18;

  private final List<Table> tables;
  private final Selection selection;
  private final List<Runnable> settlements = new ArrayList<>();

  TableWriter(List<Table> tables, Selection selection) {
    this.tables = tables;
    this.selection = selection;
  }

  List<String> names() {
    return tables.stream().map(Table::name).toList();
  }

  void write(OutputStream out) throws IOException {
    Frames.FrameWriter frames = new Frames.FrameWriter(out);
    byte[] head = {selection.mode().number(), (byte) (selection.hasWhitelist() ? 1 : 0)};
    frames.write(head, head.length);
    for (Table table : tables) {
      byte[] spec = Specs.encode(table.spec());
      frames.write(spec, spec.length);
      if (table instanceof SparseTable sparse) {
        write(sparse, frames);
      } else {
        write(((DenseTable) table).state(), frames);
      }
      frames.end();
    }
    frames.end();
  }

  /** Resets the {@code delta_score} of a delta's rows. This waits until the save is safe. */
  void settle() {
    settlements.forEach(Runnable::run);
  }

  private void write(SparseTable table, Frames.FrameWriter frames) throws IOException {
    Predicate<RowView> wanted =
        switch (selection.mode()) {
          case FULL -> row -> true;
          case DELTA -> table.rule()::isInDelta;
          case CACHE -> above(table.cacheThreshold());
        };
    try {
      table.read(
          table.keys(row -> wanted.test(row) && selection.covers(row.key())),
          block -> write(table, block, frames));
    } catch (UncheckedIOException e) {
      throw e.getCause();
    }
  }

  private static Predicate<RowView> above(float threshold) {
    return row -> row.show() > threshold;
  }

  private void write(SparseTable table, RowBlock block, Frames.FrameWriter frames) {
    if (block.size() == 0) {
      return;
    }
    if (selection.mode() == Selection.Mode.DELTA) {
      long[] keys = block.keys();
      float[] saved = new float[keys.length];
      for (int i = 0; i < keys.length; i++) {
        RowView row = block.row(i);
        saved[i] = row.deltaScore();
        row.settle(saved[i]);
      }
      settlements.add(() -> table.rows().settle(keys, saved));
    }
    try {
      frames.write(block.array(), block.byteCount());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static void write(DenseState state, Frames.FrameWriter frames) throws IOException {
    frames.write(Frames.allocate(Long.BYTES).putLong(state.steps()).array(), Long.BYTES);
    write(state.values(), frames);
    for (float[] array : state.optimizerState()) {
      write(array, frames);
    }
  }

  private static void write(float[] array, Frames.FrameWriter frames) throws IOException {
    for (int from = 0, count; from < array.length; from += count) {
      count = Math.min(FLOATS_PER_FRAME, array.length - from);
      byte[] frame = new byte[count * Float.BYTES];
      ByteBuffer.wrap(frame).order(ByteOrder.LITTLE_ENDIAN).asFloatBuffer().put(array, from, count);
      frames.write(frame, frame.length);
    }
  }
}
