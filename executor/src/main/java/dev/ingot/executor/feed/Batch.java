package dev.ingot.executor.feed;

import dev.ingot.tensor.RefusedValueException;
import dev.ingot.tensor.Tensor;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;

/**
 * Consecutive examples of one file. A batch from {@link Batches}, and its tensors, are valid until
 * the next is asked for.
 */
public final class Batch {
  private final Column[] columns;
  private final List<BadLine> setAside = new ArrayList<>();
  private long[] lines = new long[1];
  private int size;
  private long bytes;

  Batch(List<Field> fields) {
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

  /** Returns the bad lines among the examples, in order. */
  public List<BadLine> setAside() {
    return Collections.unmodifiableList(setAside);
  }

  /** Returns about how many bytes of the disk this batch stands for, as a measure of progress. */
  public long bytes() {
    return bytes;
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
    Batch kept = empty();
    int bad = 0;
    for (int example = 0; example <= size; example++) {
      for (; bad < setAside.size() && setAside.get(bad).position() == example; bad++) {
        BadLine line = setAside.get(bad);
        kept.reject(line.line(), line.cause(), line.text());
      }
      if (example < size) {

        try {
          trial.accept(only(example));
          kept.add(this, example);
        } catch (RefusedValueException refusal) {
          kept.reject(line(example), refusal.getMessage(), "");
        }
      }
    }
    return kept;
  }

  Column column(int index) {
    return columns[index];
  }

  /** Makes an example of the values that were added to the columns. */
  void accept(long line) {
    for (Column column : columns) {
      column.end(size);
    }
    if (size == lines.length) {
      lines = Arrays.copyOf(lines, 2 * size);
    }
    lines[size++] = line;
  }

  /** Drops the values that were added for a line. */
  void reject(long line, String cause, String text) {
    dropAfter(size);
    setAside.add(new BadLine(line, cause, text, size));
  }

  void clear() {
    size = 0;
    dropAfter(0);
    setAside.clear();
  }

  /** Returns about how many values' worth of memory the batch holds. */
  long weight() {
    long weight = size;
    for (Column column : columns) {
      weight += column.size();
    }
    for (BadLine bad : setAside) {
      weight += bad.cause().length() + bad.text().length();
    }
    return weight;
  }

  void setBytes(long count) {
    bytes = count;
  }

  private Batch empty() {
    return new Batch(Arrays.stream(columns).map(Column::field).toList());
  }

  private void add(Batch other, int example) {
    for (int i = 0; i < columns.length; i++) {
      columns[i].addAll(other.columns[i], example);
    }
    accept(other.line(example));
  }

  private void dropAfter(int examples) {
    for (Column column : columns) {
      column.keep(examples);
    }
  }
}
