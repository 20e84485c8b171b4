package dev.ingot.runtime.loops;

/** A stretch of elements on the heap, where the JIT compiler vectorises loops over them. */
public final class RowBuffer {
  /** Short enough that the rows of one loop stay in the first-level cache. */
  public static final int CAPACITY = 1024;

  /** The elements, if they are {@code f32}. */
  public final float[] floats;

  /** The elements of every other type: an integer's true value, or a float's bits. */
  public final long[] longs;

  /** Makes a row for pieces of {@code tensor}. */
  public RowBuffer(Elements tensor) {
    int capacity = (int) Math.min(CAPACITY, tensor.layout().count());
    floats = new float[capacity];
    longs = new long[capacity];
  }
}
