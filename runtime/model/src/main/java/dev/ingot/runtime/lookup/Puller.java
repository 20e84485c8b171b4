package dev.ingot.runtime.lookup;

import dev.ingot.runtime.table.RowRule;
import dev.ingot.runtime.table.SparseTable;
import dev.ingot.runtime.table.row.KeySet;
import dev.ingot.runtime.thread.Interruptible;
import dev.ingot.tensor.Tensor;
import java.util.Arrays;
import java.util.List;

/** Fills all bags of one table on one stream, from one pull of their distinct keys. */
public final class Puller {
  private final SparseTable table;
  private final List<Bag> bags;

  /** For each bag, the index of the plan's input that takes it. */
  private final int[] targets;

  private final boolean cvm;
  private final int stride;
  private final KeySet distinct = new KeySet();

  /** For each key of each bag in turn, its row in {@link #rows}. */
  private int[] numbers = {};

  private float[] rows = {};

  public Puller(SparseTable table, List<Bag> bags, int[] targets) {
    this.table = table;
    this.bags = bags;
    this.targets = targets;
    this.cvm = bags.stream().anyMatch(Bag::cvm);
    this.stride = table.width() + (cvm ? RowRule.CVM_FEATURES : 0);
  }

  public String table() {
    return table.name();
  }

  public List<Bag> bags() {
    return bags;
  }

  public void pull(Tensor[] inputs, Tensor[] planInputs, RowAccess access) {
    distinct.clear();
    int next = 0;
    for (int i = 0; i < bags.size(); i++) {
      next = number(inputs[bags.get(i).keys()], next);
    }
    int floats = Math.multiplyExact(distinct.size(), stride);
    if (rows.length < floats) {
      rows = new float[Math.max(floats, 2 * rows.length)];
    }
    Interruptible section = Interruptible.begin();
    try (section) {
      access.pull(table, distinct.keys(), distinct.size(), cvm, rows);
    }
    next = 0;
    for (int i = 0; i < bags.size(); i++) {
      Tensor ids = inputs[bags.get(i).keys()];
      combine(bags.get(i), ids, next, (float[]) planInputs[targets[i]].memory());
      next += ids.elementCount();
    }
  }

  /** Numbers the keys of one bag from {@code start} on, and returns where they end. */
  private int number(Tensor ids, int start) {
    int end = Math.addExact(start, ids.elementCount());
    if (numbers.length < end) {
      numbers = Arrays.copyOf(numbers, Math.max(end, 2 * numbers.length));
    }
    for (int i = start; i < end; i++) {
      numbers[i] = distinct.add(ids.getLong(i - start));
    }
    return end;
  }

  private void combine(Bag bag, Tensor ids, int start, float[] sums) {
    int features = bag.features();
    int skipped = stride - features;
    Arrays.fill(sums, 0);
    for (int example = 0; example < ids.size(0); example++) {
      for (int i = ids.rowStart(example), end = ids.rowStart(example + 1); i < end; i++) {
        add(numbers[start + i] * stride + skipped, sums, example * features, features);
      }
      float divisor = bag.divisor(table, ids, example);
      for (int i = example * features; divisor > 1 && i < (example + 1) * features; i++) {
        sums[i] /= divisor;
      }
    }
  }

  private void add(int from, float[] sums, int to, int count) {
    for (int i = 0; i < count; i++) {
      sums[to + i] += rows[from + i];
    }
  }
}
