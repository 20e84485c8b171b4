package dev.ingot.runtime.lookup;

import dev.ingot.runtime.table.Push;
import dev.ingot.runtime.table.SparseTable;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import java.util.List;

/** Sends the gradients of all bags of one table on one stream, as one push. */
final class Pusher {
  private final SparseTable table;
  private final List<BagPush> pushes;
  private final Push merged;

  /** What one example gives each of its keys. */
  private final float[] gradient;

  Pusher(SparseTable table, List<BagPush> pushes) {
    this.table = table;
    this.pushes = pushes;
    this.merged = new Push(table.width(), 1);
    this.gradient = new float[table.width()];
  }

  String table() {
    return table.name();
  }

  List<Bag> bags() {
    return pushes.stream().map(BagPush::bag).toList();
  }

  /** Pushes, and sets the output of each push to the number of distinct keys. */
  void push(Tensor[] inputs, Tensor[] planOutputs, Tensor[] outputs) {
    long examples = 1;
    for (int i = 0; i < pushes.size(); i++) {
      examples = Math.max(examples, inputs[pushes.get(i).bag().keys()].size(0));
    }
    merged.clear((int) examples);
    for (int i = 0; i < pushes.size(); i++) {
      merge(pushes.get(i), inputs[pushes.get(i).bag().keys()], planOutputs);
    }
    table.push(merged);
    for (int i = 0; i < pushes.size(); i++) {
      int output = pushes.get(i).output();
      if (outputs[output] == null) {
        outputs[output] = Tensor.zeros(ElementType.I64);
      }
      outputs[output].setLong(0, merged.size());
    }
  }

  private void merge(BagPush push, Tensor ids, Tensor[] planOutputs) {
    Bag bag = push.bag();
    float[] gradients = (float[]) planOutputs[push.output()].memory();
    for (int example = 0; example < ids.size(0); example++) {
      float divisor = bag.divisor(table, ids, example);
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
