package dev.ingot.runtime.shape;

import dev.ingot.ir.view.Permutation;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.IntToLongFunction;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * An immutable list of numbers with one for each axis: sizes, strides, pads and the like. Entries
 * may be {@link SymInt symbolic}. Whatever returns them as {@code long}s pins them, and so does
 * hashing.
 */
public final class Dims {
  private final long[] values;

  /** Null if all entries are constants. */
  private final SymInt @Nullable [] symbolic;

  private Dims(long[] values) {
    this(values, null);
  }

  private Dims(long[] values, SymInt @Nullable [] symbolic) {
    this.values = values;
    this.symbolic = symbolic;
  }

  public static Dims of(long... values) {
    return new Dims(values.clone());
  }

  /** Takes any mix of whole numbers and {@link SymInt}s. */
  public static Dims symbolic(Number... entries) {
    SymInt[] all = new SymInt[entries.length];
    for (int axis = 0; axis < all.length; axis++) {
      all[axis] = SymInt.of(entries[axis]);
    }
    return owning(all);
  }

  public static Dims symbolic(List<SymInt> entries) {
    return owning(entries.toArray(new SymInt[0]));
  }

  /** Returns the list whose entry for each axis is computed by {@code entry}. */
  public static Dims generate(int rank, IntToLongFunction entry) {
    long[] values = new long[rank];
    Arrays.setAll(values, entry);
    return new Dims(values);
  }

  /** As {@link #generate}, for entries that may be symbolic. */
  public static Dims generateSymbolic(int rank, IntFunction<SymInt> entry) {
    SymInt[] all = new SymInt[rank];
    Arrays.setAll(all, entry);
    return owning(all);
  }

  public static Dims filled(int rank, long value) {
    long[] values = new long[rank];
    Arrays.fill(values, value);
    return new Dims(values);
  }

  private static Dims owning(SymInt[] entries) {
    long[] values = new long[entries.length];
    boolean constant = true;
    for (int axis = 0; axis < values.length; axis++) {
      values[axis] = entries[axis].recorded();
      constant &= entries[axis].isConstant();
    }
    return new Dims(values, constant ? null : entries);
  }

  public int rank() {
    return values.length;
  }

  public boolean isConstant() {
    return symbolic == null;
  }

  public long get(int axis) {
    return symbolic == null ? values[axis] : symbolic[axis].longValue();
  }

  /** As {@link #get}, but pins nothing. */
  public SymInt sym(int axis) {
    return symbolic == null ? SymInt.of(values[axis]) : symbolic[axis];
  }

  /** Returns an entry counted from the end, where the last is 1. */
  public long fromEnd(int position) {
    return get(values.length - position);
  }

  public SymInt symFromEnd(int position) {
    return sym(values.length - position);
  }

  /** Tells whether the entry of {@code axis} is {@code number}. */
  public boolean has(int axis, long number) {
    return symbolic == null ? values[axis] == number : symbolic[axis].is(number);
  }

  public boolean exceeds(int axis, long number) {
    return symbolic == null ? values[axis] > number : symbolic[axis].exceeds(number);
  }

  /** Tells whether any entry is zero. */
  public boolean hasZero() {
    for (int axis = 0; axis < values.length; axis++) {
      if (has(axis, 0)) {
        return true;
      }
    }
    return false;
  }

  public long product() {
    if (symbolic != null) {
      return symProduct().longValue();
    }
    long product = 1;
    for (long value : values) {
      product *= value;
    }
    return product;
  }

  public SymInt symProduct() {
    SymInt product = SymInt.ONE;
    for (int axis = values.length - 1; axis >= 0; axis--) {
      product = product.times(sym(axis));
    }
    return product;
  }

  /** Returns the trace that the symbolic entries belong to, if there are any. */
  public Optional<SizeTrace> trace() {
    for (int axis = 0; symbolic != null && axis < values.length; axis++) {
      SizeTerm term = symbolic[axis].term();
      if (term != null) {
        return Optional.of(term.trace());
      }
    }
    return Optional.empty();
  }

  public Dims with(int axis, long value) {
    return with(axis, SymInt.of(value));
  }

  public Dims with(int axis, SymInt value) {
    if (symbolic == null && value.isConstant()) {
      long[] changed = values.clone();
      changed[axis] = value.recorded();
      return new Dims(changed);
    }
    return generateSymbolic(rank(), other -> other == axis ? value : sym(other));
  }

  /** Returns the entries from {@code start} up to {@code end}. */
  public Dims range(int start, int end) {
    return symbolic == null
        ? new Dims(Arrays.copyOfRange(values, start, end))
        : owning(Arrays.copyOfRange(symbolic, start, end));
  }

  public Dims from(int start) {
    return range(start, rank());
  }

  public Dims dropLast(int count) {
    return range(0, rank() - count);
  }

  public Dims append(long... more) {
    return append(new Dims(more));
  }

  public Dims append(Dims more) {
    if (symbolic != null || more.symbolic != null) {
      return generateSymbolic(
          rank() + more.rank(), axis -> axis < rank() ? sym(axis) : more.sym(axis - rank()));
    }
    long[] all = Arrays.copyOf(values, rank() + more.rank());
    System.arraycopy(more.values, 0, all, rank(), more.rank());
    return new Dims(all);
  }

  /** Puts ones in front until there are {@code rank} entries, as broadcasting does. */
  public Dims raisedTo(int rank) {
    return rank == rank() ? this : filled(rank - rank(), 1).append(this);
  }

  /** Tells whether a tensor of this shape broadcasts to {@code target} without enlarging it. */
  public boolean broadcastsInto(Dims target) {
    boolean fits = rank() <= target.rank();
    for (int i = 1; fits && i <= rank(); i++) {
      fits = has(rank() - i, 1) || symFromEnd(i).is(target.symFromEnd(i));
    }
    return fits;
  }

  /** Returns the shape that this one and {@code other} broadcast to, if there is one. */
  public Optional<Dims> broadcastWith(Dims other) {
    int rank = Math.max(rank(), other.rank());
    Dims left = raisedTo(rank);
    Dims right = other.raisedTo(rank);
    Dims both = generateSymbolic(rank, axis -> (left.has(axis, 1) ? right : left).sym(axis));
    return other.broadcastsInto(both) ? Optional.of(both) : Optional.empty();
  }

  /** Returns the entries as a transposition by {@code order} leaves them. */
  public Dims permuted(Permutation order) {
    return symbolic == null
        ? generate(order.rank(), position -> values[order.get(position)])
        : generateSymbolic(order.rank(), position -> sym(order.get(position)));
  }

  public List<SymInt> toList() {
    SymInt[] entries = new SymInt[values.length];
    for (int axis = 0; axis < entries.length; axis++) {
      entries[axis] = sym(axis);
    }
    return List.of(entries);
  }

  /** Returns the constants that the entries are in a call. */
  public Dims resolved(SizeValues sizes) {
    return sizes.of(this);
  }

  /** Asks {@code sizes} for each entry, the constant ones too. */
  Dims substituted(SizeValues sizes) {
    long[] resolved = new long[values.length];
    for (int axis = 0; axis < resolved.length; axis++) {
      resolved[axis] = sizes.of(sym(axis));
    }
    return new Dims(resolved);
  }

  /**
   * Applies a pure function, such as a cost model, to the values of the entries. That pins only its
   * outcome: the plan serves each call for which the function gives an equal one.
   */
  public <T> T decide(Function<Dims, T> decision) {
    Optional<SizeTrace> trace = trace();
    return trace.isPresent()
        ? trace.get().decide(sizes -> decision.apply(resolved(sizes)))
        : decision.apply(this);
  }

  public LongStream stream() {
    return Arrays.stream(pinnedValues());
  }

  public long[] toArray() {
    return pinnedValues().clone();
  }

  @Override
  public boolean equals(@Nullable Object other) {
    if (!(other instanceof Dims that) || rank() != that.rank()) {
      return false;
    }
    if (symbolic == null && that.symbolic == null) {
      return Arrays.equals(values, that.values);
    }
    // Constants that differ settle it without a guard.
    for (int axis = 0; axis < values.length; axis++) {
      if (values[axis] != that.values[axis]
          && sym(axis).isConstant()
          && that.sym(axis).isConstant()) {
        return false;
      }
    }
    for (int axis = 0; axis < values.length; axis++) {
      if (!sym(axis).is(that.sym(axis))) {
        return false;
      }
    }
    return true;
  }

  @Override
  public int hashCode() {
    return Arrays.hashCode(pinnedValues());
  }

  /** Prints the recorded values, and pins nothing. */
  @Override
  public String toString() {
    return Arrays.toString(values);
  }

  private long[] pinnedValues() {
    return symbolic == null ? values : resolved(SizeValues.PINNED).values;
  }
}
