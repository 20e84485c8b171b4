package dev.ingot.runtime.shape;

import dev.ingot.ir.view.Permutation;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.IntToLongFunction;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** An immutable list of numbers with one for each axis: sizes, strides, pads and the like. */
public final class Dims {
  private final long[] values;

  private Dims(long[] values) {
    this.values = values;
  }

  public static Dims of(long... values) {
    return new Dims(values.clone());
  }

  public static Dims of(List<Long> values) {
    return generate(values.size(), values::get);
  }

  /** Returns the list whose entry for each axis is computed by {@code entry}. */
  public static Dims generate(int rank, IntToLongFunction entry) {
    long[] values = new long[rank];
    Arrays.setAll(values, entry);
    return new Dims(values);
  }

  public static Dims filled(int rank, long value) {
    long[] values = new long[rank];
    Arrays.fill(values, value);
    return new Dims(values);
  }

  public int rank() {
    return values.length;
  }

  public long get(int axis) {
    return values[axis];
  }

  /** Returns an entry counted from the end, where the last is 1. */
  public long fromEnd(int position) {
    return values[values.length - position];
  }

  public long product() {
    long product = 1;
    for (long value : values) {
      product *= value;
    }
    return product;
  }

  public Dims with(int axis, long value) {
    long[] changed = values.clone();
    changed[axis] = value;
    return new Dims(changed);
  }

  /** Returns the entries from {@code start} up to {@code end}. */
  public Dims range(int start, int end) {
    return new Dims(Arrays.copyOfRange(values, start, end));
  }

  public Dims from(int start) {
    return range(start, rank());
  }

  public Dims dropLast(int count) {
    return range(0, rank() - count);
  }

  public Dims append(long... more) {
    long[] all = Arrays.copyOf(values, rank() + more.length);
    System.arraycopy(more, 0, all, rank(), more.length);
    return new Dims(all);
  }

  public Dims append(Dims more) {
    return append(more.values);
  }

  /** Puts ones in front until there are {@code rank} entries, as broadcasting does. */
  public Dims raisedTo(int rank) {
    return rank == rank() ? this : filled(rank - rank(), 1).append(this);
  }

  /** Tells whether a tensor of this shape broadcasts to {@code target} without enlarging it. */
  public boolean broadcastsInto(Dims target) {
    boolean fits = rank() <= target.rank();
    for (int i = 1; fits && i <= rank(); i++) {
      fits = fromEnd(i) == 1 || fromEnd(i) == target.fromEnd(i);
    }
    return fits;
  }

  /** Returns the shape that this one and {@code other} broadcast to, if there is one. */
  public Optional<Dims> broadcastWith(Dims other) {
    int rank = Math.max(rank(), other.rank());
    Dims left = raisedTo(rank);
    Dims right = other.raisedTo(rank);
    Dims both = generate(rank, axis -> left.get(axis) == 1 ? right.get(axis) : left.get(axis));
    return other.broadcastsInto(both) ? Optional.of(both) : Optional.empty();
  }

  /** Returns the entries as a transposition by {@code order} leaves them. */
  public Dims permuted(Permutation order) {
    return generate(order.rank(), position -> values[order.get(position)]);
  }

  public List<Long> toList() {
    Long[] boxed = new Long[values.length];
    for (int axis = 0; axis < values.length; axis++) {
      boxed[axis] = values[axis];
    }
    return List.of(boxed);
  }

  public LongStream stream() {
    return Arrays.stream(values);
  }

  public long[] toArray() {
    return values.clone();
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Dims that && Arrays.equals(values, that.values);
  }

  @Override
  public int hashCode() {
    return Arrays.hashCode(values);
  }

  @Override
  public String toString() {
    return Arrays.toString(values);
  }
}
