package dev.ingot.executor.feed;

import dev.ingot.tensor.RefusedValueException;
import dev.ingot.tensor.Tensor;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Examples, each with the place that it has come from. A batch from {@link Batches} has consecutive
 * ones of one file. It and its tensors are valid until the next is asked for.
 */
public final class Batch {
  private final List<Field> fields;
  private final Column[] columns;
  private final List<BadLine> setAside = new ArrayList<>();
  private final List<Path> files = new ArrayList<>();
  private final List<List<String>> kept = new ArrayList<>();
  private long[] lines = new long[1];
  private int size;
  private long bytes;

  /** The file whose lines a parser adds. */
  private final Path source;

  Batch(List<Field> fields, Path source) {
    this.fields = fields;
    this.source = source;
    this.columns = fields.stream().map(Column::new).toArray(Column[]::new);
  }

  /** Returns the number of examples. It is 0 only if all the batch's lines were set aside. */
  public int size() {
    return size;
  }

  /** Returns a tensor for each input, whose first axis counts the examples. */
  public Map<String, Tensor> tensors() {
    Map<String, Tensor> tensors = new HashMap<>();
    for (Column column : columns) {
      tensors.put(column.field().name(), column.tensor(size));
    }
    return tensors;
  }

  /** Returns the number of an example's line, from 1. */
  public long line(int example) {
    return lines[Objects.checkIndex(example, size)];
  }

  /** Returns an example's file and line, as {@code part-3:501}. */
  public String place(int example) {
    return files.get(example) + ":" + line(example);
  }

  /** Returns the text of an example's columns or slots that results keep. */
  public List<String> kept(int example) {
    return kept.get(example);
  }

  /** Returns the first example that has a NaN, if any has. */
  public OptionalInt firstWithNan() {
    return IntStream.range(0, size)
        .filter(example -> Stream.of(columns).anyMatch(column -> column.hasNan(example)))
        .findFirst();
  }

  /** Returns the bad lines among the examples, in order. */
  public List<BadLine> setAside() {
    return Collections.unmodifiableList(setAside);
  }

  /** Returns about how many bytes of the disk this batch stands for, as a measure of progress. */
  public long bytes() {
    return bytes;
  }

  /** Returns a copy that stays valid. */
  public Batch copy() {
    Batch copy = empty();
    for (int example = 0; example < size; example++) {
      copy.add(this, example);
    }
    copy.setAside.addAll(setAside);
    copy.bytes = bytes;
    return copy;
  }

  /** Returns a copy of one example, as a batch of its own. */
  Batch only(int example) {
    Batch single = empty();
    single.add(this, example);
    return single;
  }

  /**
   * Returns a batch of {@code count} examples: this one, or a copy in which its own are repeated.
   */
  public Batch filledTo(int count) {
    if (count == size) {
      return this;
    }
    Batch full = empty();
    for (int i = 0; i < count; i++) {
      full.add(this, i % size);
    }
    return full;
  }

  /**
   * Returns a copy in which those examples are set aside too that {@code trial} refuses, when it
   * gets each as a batch of its own.
   */
  public Batch withoutRefused(Consumer<Batch> trial) {
    Batch rest = empty();
    int bad = 0;
    for (int example = 0; example <= size; example++) {
      for (; bad < setAside.size() && setAside.get(bad).position() == example; bad++) {
        rest.setAside.add(setAside.get(bad).at(rest.size));
      }
      if (example < size) {
        try {
          trial.accept(only(example));
          rest.add(this, example);
        } catch (RefusedValueException refusal) {
          rest.setAside.add(
              new BadLine(
                  files.get(example),
                  line(example),
                  refusal.getMessage(),
                  "",
                  kept(example),
                  rest.size));
        }
      }
    }
    return rest;
  }

  List<Field> fields() {
    return fields;
  }

  Column column(int index) {
    return columns[index];
  }

  /** Makes an example of the values that were added to the columns. */
  void accept(long line, List<String> keptCells) {
    end(source, line, keptCells);
  }

  /** Drops the values that were added for a line. */
  void reject(long line, String cause, String text) {
    reject(line, cause, text, List.of());
  }

  /** As the other {@code reject}, for a line whose kept cells are known. */
  void reject(long line, String cause, String text, List<String> keptCells) {
    dropAfter(size);
    setAside.add(new BadLine(source, line, cause, text, keptCells, size));
  }

  /** Adds a copy of an example of another batch with the same fields. */
  void add(Batch other, int example) {
    for (int i = 0; i < columns.length; i++) {
      columns[i].addAll(other.columns[i], example);
    }
    end(other.files.get(example), other.line(example), other.kept(example));
  }

  void clear() {
    size = 0;
    dropAfter(0);
    files.clear();
    kept.clear();
    setAside.clear();
  }

  /** Returns about how many values' worth of memory the batch holds. */
  long weight() {
    long weight = size;
    for (Column column : columns) {
      weight += column.weight();
    }
    for (List<String> cells : kept) {
      for (int i = 0; i < cells.size(); i++) {
        weight += Column.weightOf(cells.get(i));
      }
    }
    for (BadLine bad : setAside) {
      weight += bad.cause().length() + bad.text().length();
    }
    return weight;
  }

  void setBytes(long count) {
    bytes = count;
  }

  /** Returns a batch with the same fields, and no lines. */
  Batch empty() {
    return new Batch(fields, source);
  }

  private void end(Path file, long line, List<String> keptCells) {
    for (Column column : columns) {
      column.end(size);
    }
    if (size == lines.length) {
      lines = Arrays.copyOf(lines, 2 * size);
    }
    lines[size++] = line;
    files.add(file);
    kept.add(keptCells);
  }

  private void dropAfter(int examples) {
    for (Column column : columns) {
      column.keep(examples);
    }
  }
}
