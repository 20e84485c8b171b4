package dev.ingot.runtime;

/** An axis of a model's input or output, whose size is fixed or named, or varies by row. */
public sealed interface Axis {
  /** Returns an axis that always has {@code size} elements. */
  static Axis fixed(long size) {
    return new Fixed(size);
  }

  /** Returns a dynamic axis. */
  static Axis named(String name) {
    return new Named(name);
  }

  /** Returns the second axis of rows that differ in length. */
  static Axis ragged() {
    return new Ragged();
  }

  /** The second axis of rows of keys, which may differ in length. */
  record Ragged() implements Axis {
    @Override
    public String toString() {
      return "*";
    }
  }

  /** An axis that always has {@code size} elements. */
  record Fixed(long size) implements Axis {
    @Override
    public String toString() {
      return Long.toString(size);
    }
  }

  /**
   * An axis whose size may change from call to call. Within a call, all axes of one name have one
   * size. The name may be the text of an expression, such as {@code (h + 1) / 2}.
   */
  record Named(String name) implements Axis {
    @Override
    public String toString() {
      return name;
    }
  }
}
