package dev.ingot.runtime.table;

import dev.ingot.runtime.table.row.RowBlock;
import dev.ingot.runtime.table.row.RowView;
import dev.ingot.tensor.IngotException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;

/** Reads what a {@link TableWriter} wrote. */
final class TableReader {
  private final Selection selection;
  private final String place;
  private final Frames.FrameReader frames;
  private final byte mode;

  /** Whether the rows take the place of all that a table has, or only of those with their keys. */
  private final boolean replaces;

  TableReader(Selection selection, InputStream in, String place) throws IOException {
    this.selection = selection;
    this.place = place;
    this.frames = new Frames.FrameReader(in, place);
    ByteBuffer head = frames.nextNumbers();
    if (head.remaining() != 2) {
      throw frames.damaged("it has no mode");
    }
    this.mode = head.get();
    if (Arrays.stream(Selection.Mode.values()).noneMatch(known -> known.number() == mode)) {
      throw frames.damaged("it has the unknown mode " + mode);
    }
    if (selection.mode() != Selection.Mode.FULL && mode != selection.mode().number()) {
      throw new IngotException(place + ": has mode " + mode + ", so it is no " + selection.mode());
    }
    this.replaces =
        mode == Selection.Mode.FULL.number() && head.get() == 0 && !selection.hasWhitelist();
  }

  boolean replaces() {
    return replaces;
  }

  boolean isDelta() {
    return mode == Selection.Mode.DELTA.number();
  }

  /** Reads the whole save, and returns the names of its tables. */
  List<String> names() throws IOException {
    List<String> names = new ArrayList<>();
    for (byte[] frame = frames.next(); frame.length > 0; frame = frames.next()) {
      names.add(Specs.decode(frame, place).name());
      skipContents();
    }
    return names;
  }

  /** Checks the whole save and that its tables fit the store's, and changes nothing. */
  void check(TableStore store) throws IOException {
    read(store, spec -> skipContents());
  }

  /** Returns the tables that were loaded. */
  List<Table> load(TableStore store) throws IOException {
    List<Table> loaded = new ArrayList<>();
    String description = selection.hasWhitelist() ? "a load of some keys of " : "a load of ";
    try (BulkChange change = store.beginChange(description + place)) {
      read(store, spec -> loaded.add(load(store, spec, change)));
      change.finish();
    }
    return loaded;
  }

  /** Reads the frames that follow a table's spec. */
  private interface ContentsReader {
    void read(TableSpec spec) throws IOException;
  }

  private void read(TableStore store, ContentsReader selected) throws IOException {
    List<String> names = new ArrayList<>();
    for (byte[] frame = frames.next(); frame.length > 0; frame = frames.next()) {
      TableSpec spec = Specs.decode(frame, place);
      names.add(spec.name());
      if (selection.covers(spec.name())) {
        checkFits(store, spec);
        selected.read(spec);
      } else {
        skipContents();
      }
    }
    for (String name : selection.tables()) {
      if (!names.contains(name)) {
        throw new IngotException("%s: has no table %s; it has %s".formatted(place, name, names));
      }
    }
  }

  private void checkFits(TableStore store, TableSpec saved) {
    TableSpec known = store.find(saved.name()).map(Table::spec).orElse(saved);
    if (!Specs.fit(known, saved)) {
      throw new IngotException(
          "%s: its table %s is %s, but the one to load it into is %s"
              .formatted(place, saved.name(), Specs.layout(saved), Specs.layout(known)));
    }
  }

  private void skipContents() throws IOException {
    while (frames.next().length > 0) {
      // Reading a frame checks it.
    }
  }

  private Table load(TableStore store, TableSpec spec, BulkChange change) throws IOException {
    if (spec instanceof TableSpec.Dense dense) {
      return store.restore(dense, readState(dense), change);
    }
    if (replaces) {
      change.replaces(spec.name());
    } else {
      change.amends(spec.name());
    }
    return loadRows(store.fitting((TableSpec.Sparse) spec));
  }

  /** Rows that the save lacks go last, so a model that serves meanwhile finds old rows or new. */
  private SparseTable loadRows(SparseTable table) throws IOException {
    long[] former = replaces ? table.keys(row -> true) : new long[0];
    Arrays.sort(former);
    BitSet lacking = new BitSet();
    lacking.set(0, former.length);
    for (byte[] frame = frames.next(); frame.length > 0; frame = frames.next()) {
      if (frame.length % RowView.bytes(table.width()) != 0) {
        throw frames.damaged("a row of table " + table.name() + " is cut off");
      }
      RowBlock block = new RowBlock(table.width(), frame);
      block.retain(row -> selection.covers(row.key()));
      table.rows().write(block);
      Arrays.stream(block.keys())
          .mapToInt(key -> Arrays.binarySearch(former, key))
          .filter(index -> index >= 0)
          .forEach(lacking::clear);
    }
    if (!lacking.isEmpty()) {
      table.rows().remove(lacking.stream().mapToLong(index -> former[index]).toArray());
    }
    return table;
  }

  private DenseState readState(TableSpec.Dense spec) throws IOException {
    ByteBuffer steps = frames.nextNumbers();
    float[] values = new float[spec.size()];
    float[][] state = new float[spec.optimizer().stateArrays()][values.length];
    fill(values);
    for (float[] array : state) {
      fill(array);
    }
    if (steps.remaining() != Long.BYTES || frames.next().length > 0) {
      throw frames.damaged("table " + spec.name() + " has another size than it states");
    }
    return new DenseState(values, state, steps.getLong());
  }

  private void fill(float[] array) throws IOException {
    for (int from = 0, count; from < array.length; from += count) {
      ByteBuffer frame = frames.nextNumbers();
      count = frame.remaining() / Float.BYTES;
      if (count == 0 || count > array.length - from) {
        throw frames.damaged("a dense table has another size than it states");
      }
      frame.asFloatBuffer().get(array, from, count);
    }
  }
}
