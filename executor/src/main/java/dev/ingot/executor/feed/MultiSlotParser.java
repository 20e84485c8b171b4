package dev.ingot.executor.feed;

import dev.ingot.executor.feed.MultiSlotFeed.BoundSlot;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads the lines of a MultiSlot file. A good line allocates only its kept slots. */
final class MultiSlotParser implements ExampleReader {
  private final Lines lines;
  private final BoundSlot[] slots;
  private final List<Field> fields;
  private final NumberScanner scanner = new NumberScanner();
  private final String[] kept;
  private byte[] block = new byte[0];
  private int start;
  private int end;
  private long line;

  /** Empty lines that are passed. They are bad only if a line with data follows. */
  private long empty;

  MultiSlotParser(Lines lines, BoundSlot[] slots, List<Field> fields) {
    this.lines = lines;
    this.slots = slots;
    this.fields = fields;
    this.kept = new String[(int) Stream.of(slots).filter(slot -> slot.kept() >= 0).count()];
  }

  @Override
  public List<Field> fields() {
    return fields;
  }

  @Override
  public boolean read(Batch batch) throws IOException {
    if (!findData()) {
      return false;
    }
    line++;
    if (empty > 0) {
      empty--;
      batch.reject(line, "the line is empty", "");
      return true;
    }
    try {
      parse(batch);
      batch.accept(line, kept.length == 0 ? List.of() : List.of(kept));
      endLine(scanner.position());
    } catch (BadValueException bad) {
      int last = scanner.position();
      while (!Lines.endsLine(block[last])) {
        last++;
      }
      batch.reject(
          line, bad.getMessage(), new String(block, start, last - start, StandardCharsets.UTF_8));
      endLine(last);
    }
    return true;
  }

  /** Moves to the next line that has a word, and tells whether there is one. */
  private boolean findData() throws IOException {
    while (true) {
      if (start == end) {
        start = 0;
        end = lines.next();
        block = lines.bytes();
        if (end == 0) {
          return false;
        }
      }
      scanner.moveTo(block, start);
      if (scanner.hasNext()) {
        return true;
      }
      empty++;
      endLine(scanner.position());
    }
  }

  private void endLine(int at) {
    start = block[at] == '\r' && block[at + 1] == '\n' ? at + 2 : at + 1;
  }

  private void parse(Batch batch) throws BadValueException {
    for (BoundSlot slot : slots) {
      try {
        long count = count(slot);
        int first = scanner.position();
        parseValues(slot, count, slot.column() < 0 ? null : batch.column(slot.column()));
        if (slot.kept() >= 0) {
          kept[slot.kept()] =
              new String(block, first, scanner.position() - first, StandardCharsets.UTF_8).strip();
        }
      } catch (BadValueException bad) {
        throw bad.in("slot " + slot.name());
      }
    }
    if (scanner.hasNext()) {
      throw new BadValueException(
          "%s follows the last slot, %s"
              .formatted(scanner.quotedWord(), slots[slots.length - 1].name()));
    }
  }

  private long count(BoundSlot slot) throws BadValueException {
    if (!scanner.hasNext()) {
      throw new BadValueException("the line ends before its count");
    }
    int position = scanner.position();
    long count;
    try {
      count = scanner.unsigned();
    } catch (BadValueException notUnsigned) {
      count = 0;
    }
    if (count <= 0) {
      scanner.moveTo(block, position);
      throw new BadValueException(
          "expected a count of 1 or more, but found " + scanner.quotedWord());
    }
    if (slot.count() > 0 && count != slot.count()) {
      throw new BadValueException("expected a count of " + slot.count() + ", but found " + count);
    }
    return count;
  }

  /** The values of an unused slot are checked too, since a fault there may hide a shifted line. */
  private void parseValues(BoundSlot slot, long count, @Nullable Column column)
      throws BadValueException {
    for (int i = 0; i < count; i++) {
      if (!scanner.hasNext()) {
        throw new BadValueException("the line ends after " + i + " of its " + count + " values");
      }
      if (slot.holdsKeys()) {
        long key = scanner.unsigned();
        if (column != null) {
          addKey(column, key);
        }
      } else {
        float value = scanner.decimal();
        if (column != null) {
          column.addFloat(value);
        }
      }
    }
  }

  private static void addKey(Column column, long key) throws BadValueException {
    if (!column.field().holdsUnsigned(key)) {
      throw new BadValueException(
          Long.toUnsignedString(key) + " is out of the range of " + column.field().type());
    }
    column.addInteger(key);
  }
}
