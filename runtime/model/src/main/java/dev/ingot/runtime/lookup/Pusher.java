package dev.ingot.runtime.lookup;

import dev.ingot.runtime.table.Push;
import dev.ingot.runtime.table.SparseTable;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import java.util.List;

/** Sends the gradients of all bags of one table on one stream, as one push. */
public final class Pusher {
  private final SparseTable table;
  private final List<BagPush> pushes;
  private final Push merged;

  /** What one example gives each of its keys. */
  private final float[] gradient;

  public Pusher(SparseTable table, List<BagPush> pushes) {
    this.table = table;
    this.pushes = pushes;
    this.merged = new Push(table.width(), 1);
    this.gradient = new float[table.width()];
  }

  public String table() {
    return table.name();
  }

  public List<Bag> bags() {
    return pushes.stream().map(BagPush::bag).toList();
  }

  /**
   * Pushes, and sets the output of each push to the number of distinct keys.
   *
   * @param padding the examples at the batch's end that count for nothing
   */
  public void push(
      Tensor[] inputs, Tensor[] planOutputs, Tensor[] outputs, int padding, RowAccess access) {
    long examples = 1;
    for (int i = 0; i < pushes.size(); i++) {
      examples = Math.max(examples, inputs[pushes.get(i).bag().keys()].size(0));
    }
    merged.clear((int) examples - padding);
    for (int i = 0; i < pushes.size(); i++) {
      merge(pushes.get(i), inputs[pushes.get(i).bag().keys()], planOutputs, padding);
    }
    access.push(table, merged);
    for (int i = 0; i < pushes.size(); i++) {
      int output = pushes.get(i).output();
      if (outputs[output] == null) {
        outputs[output] = Tensor.zeros(ElementType.I64);
      }
      outputs[output].setLong(0, merged.size());
    }
  }

  private void merge(BagPush push, Tensor ids, Tensor[] planOutputs, int padding) {
    Bag bag = push.bag();
    float[] gradients = (float[]) planOutputs[push.output()].memory();
    long examples = ids.size(0) - padding;
    // The loss is a mean over the padding too, which makes each gradient smaller by this factor.
    float share = (float) examples / (float) ids.size(0);
    for (int example = 0; example < examples; example++) {
      float divisor = bag.divisor(table, ids, example) * share;
      // The features of CVM come first, and are not trained.
      int weights = (example + 1) * bag.features() - gradient.length;
      for (int i = 0; i < gradient.length; i++) {
        gradient[i] = gradients[weights + i] / divisor;
      }
      // Labels may be -1 and 1.
      float click =
          push.click() == BagPush.NO_CLICK
              ? 0
              : Math.max(0, (float) planOutputs[push.click()].getDouble(example));
      addExample(bag.keys(), ids, example, click);
    }
  }

  private void addExample(int slot, Tensor ids, int example, float click) {
    for (int i = ids.rowStart(example), end = ids.rowStart(example + 1); i < end; i++) {
      long key = ids.getLong(i);
      if (!table.isPadding(key)) {
        merged.add(key, slot, 1, click, gradient, 0);
      }
    }
  }
}
