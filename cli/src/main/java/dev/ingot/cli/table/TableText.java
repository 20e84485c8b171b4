package dev.ingot.cli.table;

import static java.util.stream.Collectors.joining;

import dev.ingot.runtime.table.DenseTable;
import dev.ingot.runtime.table.Push;
import dev.ingot.runtime.table.Row;
import dev.ingot.runtime.table.SparseTable;
import dev.ingot.runtime.table.Specs;
import dev.ingot.runtime.table.Table;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.file.TextFile;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** The text that {@code ingot table} reads and prints. */
final class TableText {
  static final String ROW_HEADER =
      "key\tshow\tclick\tdelta_score\tunseen_days\tg2sum\tslot\tweights";

  /** The key, the slot, the shows and the clicks come before a gradient. */
  private static final int PUSH_FIELDS = 4;

  private TableText() {}

  static long key(String text) {
    try {
      return Long.parseUnsignedLong(text);
    } catch (NumberFormatException e) {
      throw new IngotException("a key is an unsigned 64-bit integer, but not " + text, e);
    }
  }

  /** Reads keys that white space separates. */
  static long[] keys(Path file) {
    LongStream.Builder keys = LongStream.builder();
    forEachLine(file, fields -> Arrays.stream(fields).mapToLong(TableText::key).forEach(keys));
    return keys.build().toArray();
  }

  /** Reads lines of a key, its slot, its shows, its clicks and their summed gradient. */
  static Push push(Path file, int width, int batchSize) {
    Push push = new Push(width, batchSize);
    forEachLine(
        file,
        fields -> {
          if (fields.length != PUSH_FIELDS + width) {
            throw new IngotException(
                "expected a key, a slot, shows, clicks and %d gradients, but there are %d fields"
                    .formatted(width, fields.length));
          }
          if (!fields[1].matches("\\d{1,9}")) {
            throw new IngotException("a slot is a whole number, but not " + fields[1]);
          }
          float[] gradient = new float[width];
          IntStream.range(0, width).forEach(i -> gradient[i] = number(fields[PUSH_FIELDS + i]));
          int slot = Integer.parseInt(fields[1]);
          push.add(key(fields[0]), slot, number(fields[2]), number(fields[3]), gradient, 0);
        });
    return push;
  }

  static String floats(String label, float[] values, int from, int count) {
    return Stream.concat(
            Stream.of(label),
            IntStream.range(from, from + count).mapToObj(i -> Float.toString(values[i])))
        .collect(joining("\t"));
  }

  static String row(Row row) {
    Stream<Object> fields =
        Stream.of(
            Long.toUnsignedString(row.key()),
            row.show(),
            row.click(),
            row.deltaScore(),
            row.unseenDays(),
            row.g2sum(),
            row.slot());
    return Stream.concat(fields, row.weights().stream())
        .map(String::valueOf)
        .collect(joining("\t"));
  }

  static String statistics(Table table) {
    String head =
        "%s: %s and %s%n  "
            .formatted(table.name(), Specs.layout(table.spec()), table.spec().settings());
    return head
        + (table instanceof DenseTable dense ? dense.state() : ((SparseTable) table).statistics());
  }

  private static float number(String text) {
    try {
      return new BigDecimal(text).floatValue();
    } catch (NumberFormatException e) {
      throw new IngotException("expected a number such as -1.5e-3, but got " + text, e);
    }
  }

  /** Skips blank lines and comments, and puts the line's place before a failure's message. */
  private static void forEachLine(Path file, Consumer<String[]> reader) {
    List<String> lines = TextFile.read(file).lines().toList();
    for (int i = 0; i < lines.size(); i++) {
      String line = lines.get(i).replaceFirst("(?s)#.*", "").strip();
      try {
        if (TextFile.hasBadByte(line)) {
          throw new IngotException(TextFile.BAD_BYTE);
        }
        if (!line.isEmpty()) {
          reader.accept(line.split("\\s+"));
        }
      } catch (IngotException e) {
        throw new IngotException(file + ":" + (i + 1) + ": " + e.getMessage(), e);
      }
    }
  }
}
