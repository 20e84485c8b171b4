package dev.ingot.runtime.table;

import dev.ingot.runtime.table.row.KeySet;
import dev.ingot.tensor.IngotException;
import java.util.Arrays;
import org.jetbrains.annotations.ApiStatus;

/**
 * What one batch has to tell a sparse table, summed for each distinct key. One thread fills it, and
 * may {@link #clear} it for the next batch.
 *
 * <pre>{@code
 * table.push(new Push(2, batchSize).add(17, 1, 0.5f, -0.25f).add(93, 0, 0.1f, 0.1f));
 * }</pre>
 */
public final class Push {
  private final int width;
  private final KeySet keys = new KeySet();
  private int batchSize;
  private float[] shows = {};
  private float[] clicks = {};
  private int[] slots = {};
  private float[] gradients = {};

  /**
   * Starts an empty push for rows of {@code width} weights.
   *
   * @param batchSize the number of examples that the loss is the mean of
   */
  public Push(int width, int batchSize) {
    this.width = width;
    clear(batchSize);
  }

  /** Empties this push, for a batch of {@code examples}. */
  public void clear(int examples) {
    if (examples < 1) {
      throw new IngotException("a push is for at least 1 example, but not " + examples);
    }
    batchSize = examples;
    keys.clear();
  }

  /** Adds one show of a key in slot 0, with the gradient of the mean loss for its weights. */
  public Push add(long key, float click, float... gradient) {
    if (gradient.length != width) {
      throw new IngotException(
          "a gradient needs %d elements, but has %d".formatted(width, gradient.length));
    }
    return add(key, 0, 1, click, gradient, 0);
  }

  /** Adds {@code show} shows of a key, whose summed gradient starts at {@code offset}. */
  public Push add(long key, int slot, float show, float click, float[] gradient, int offset) {
    if (!(show > 0) || offset < 0 || offset > gradient.length - width) {
      throw new IngotException(
          "key %s needs a positive number of shows and a gradient of %d elements"
              .formatted(Long.toUnsignedString(key), width));
    }
    if (click < 0) {
      throw new IngotException(
          "key %s cannot have %s clicks".formatted(Long.toUnsignedString(key), click));
    }
    int known = keys.size();
    int index = keys.add(key);
    if (index == known) {
      start(index, slot);
    }
    shows[index] += show;
    clicks[index] += click;
    for (int i = 0, at = index * width; i < width; i++) {
      gradients[at + i] += gradient[offset + i];
    }
    return this;
  }

  private void start(int index, int slot) {
    if (index == shows.length) {
      int room = keys.keys().length;
      shows = Arrays.copyOf(shows, room);
      clicks = Arrays.copyOf(clicks, room);
      slots = Arrays.copyOf(slots, room);
      gradients = Arrays.copyOf(gradients, Math.multiplyExact(room, width));
    }
    shows[index] = 0;
    clicks[index] = 0;
    slots[index] = slot;
    Arrays.fill(gradients, index * width, (index + 1) * width, 0);
  }

  /** Returns the number of weights in a row. */
  public int width() {
    return width;
  }

  /** Returns the number of examples that the loss is the mean of. */
  public int batchSize() {
    return batchSize;
  }

  /** Returns the number of distinct keys. They are indexed in the order of their first show. */
  public int size() {
    return keys.size();
  }

  /** Returns the key of an index below {@link #size}. */
  public long key(int index) {
    return keys.keys()[index];
  }

  /**
   * Returns the array whose first {@link #size} elements are the keys, without a copy.
   *
   * @hidden
   */
  @ApiStatus.Internal
  public long[] keys() {
    return keys.keys();
  }

  /** Returns how often the key of an index was shown. */
  public float show(int index) {
    return shows[index];
  }

  /** Returns the sum of the clicks for the key of an index. */
  public float click(int index) {
    return clicks[index];
  }

  /** Returns the slot of the key's first show. */
  public int slot(int index) {
    return slots[index];
  }

  /** Returns the summed gradient for one weight of the key of an index. */
  public float gradient(int index, int weight) {
    return gradients[index * width + weight];
  }

  /**
   * Returns a copy that later changes of this one leave alone.
   *
   * @hidden
   */
  @ApiStatus.Internal
  public Push copy() {
    Push copy = new Push(width, batchSize);
    for (int i = 0; i < size(); i++) {
      copy.add(keys()[i], slots[i], shows[i], clicks[i], gradients, i * width);
    }
    return copy;
  }
}
