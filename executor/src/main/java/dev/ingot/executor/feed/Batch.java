package dev.ingot.executor.feed;

import dev.ingot.tensor.Tensor;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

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

  /** Returns how many bytes were taken from the disk for this batch, as a measure of progress. */
  public long bytes() {
    return bytes;
  }

  /** Copies some examples into a batch of their own. One may be named several times. */
  public Batch select(int... examples) {
    Batch copy = new Batch(Arrays.stream(columns).map(Column::field).toList());
    for (int example : examples) {
      long line = line(example);
      for (int i = 0; i < columns.length; i++) {
        copy.columns[i].addAll(columns[i], example);
      }
      copy.accept(line);
    }
    return copy;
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

  private void dropAfter(int examples) {
    for (Column column : columns) {
      column.keep(examples);
    }
  }
}
