package dev.ingot.runtime.table.row;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * A movable window on the bytes of one row, which are the same in memory, on a server and in a
 * file: 32 bytes of fields, then the weights. A row of 8 weights is one cache line.
 */
public final class RowView {
  private static final int SHOW = 8;
  private static final int CLICK = 12;
  private static final int DELTA_SCORE = 16;
  private static final int G2SUM = 20;
  private static final int SLOT = 24;
  private static final int UNSEEN_DAYS = 28;
  private static final int ADMITTED = 30;
  private static final int MARK = 31;
  private static final int WEIGHTS = 32;

  private static final ByteBuffer NOWHERE = ByteBuffer.allocate(0);

  private final int width;
  private ByteBuffer buffer = NOWHERE;
  private int start;

  public RowView(int width) {
    this.width = width;
  }

  /** Returns a view of an array that holds one row. */
  public static RowView of(byte[] row) {
    return new RowView((row.length - WEIGHTS) / Float.BYTES)
        .at(ByteBuffer.wrap(row).order(ByteOrder.LITTLE_ENDIAN), 0);
  }

  /** Returns the length of a row of {@code width} weights. */
  public static int bytes(int width) {
    return WEIGHTS + width * Float.BYTES;
  }

  /** Moves to the row at {@code offset} in a little-endian buffer. */
  public RowView at(ByteBuffer rows, int offset) {
    buffer = rows;
    start = offset;
    return this;
  }

  /** Takes all bytes of another row. */
  public void copyFrom(RowView source) {
    buffer.put(start, source.buffer, source.start, bytes(width));
  }

  public long key() {
    return buffer.getLong(start);
  }

  public float show() {
    return buffer.getFloat(start + SHOW);
  }

  public float click() {
    return buffer.getFloat(start + CLICK);
  }

  public float deltaScore() {
    return buffer.getFloat(start + DELTA_SCORE);
  }

  public float g2sum() {
    return buffer.getFloat(start + G2SUM);
  }

  public int slot() {
    return buffer.getInt(start + SLOT);
  }

  public int unseenDays() {
    return buffer.getChar(start + UNSEEN_DAYS);
  }

  public boolean isAdmitted() {
    return buffer.get(start + ADMITTED) != 0;
  }

  /** Returns how many weights exist. The others are zero. */
  public int weightCount() {
    return isAdmitted() ? width : 1;
  }

  public float weight(int index) {
    return buffer.getFloat(start + WEIGHTS + index * Float.BYTES);
  }

  /** Copies all weights to {@code target}, two with each load. */
  public void copyWeights(float[] target, int offset) {
    ByteBuffer source = buffer;
    int first = start + WEIGHTS;
    int count = width;
    for (int i = 0; i + 1 < count; i += 2) {
      long pair = source.getLong(first + i * Float.BYTES);
      target[offset + i] = Float.intBitsToFloat((int) pair);
      target[offset + i + 1] = Float.intBitsToFloat((int) (pair >>> 32));
    }
    if (count % 2 != 0) {
      target[offset + count - 1] = weight(count - 1);
    }
  }

  /** Reads a bit that is a storage's own. It is clear in every row that leaves the storage. */
  public boolean isMarked() {
    return buffer.get(start + MARK) != 0;
  }

  public void mark(boolean on) {
    buffer.put(start + MARK, (byte) (on ? 1 : 0));
  }

  /** Takes what a delta has saved off {@code delta_score}, so that later pushes still count. */
  public void settle(float saved) {
    setDeltaScore(deltaScore() - saved);
  }

  /** Makes this a row of zeros without a slot. */
  public void reset(long key) {
    for (int offset = SHOW; offset < bytes(width); offset += Integer.BYTES) {
      buffer.putInt(start + offset, 0);
    }
    buffer.putLong(start, key);
    setSlot(-1);
  }

  public void setCounts(float show, float click) {
    buffer.putFloat(start + SHOW, show).putFloat(start + CLICK, click);
  }

  public void setDeltaScore(float score) {
    buffer.putFloat(start + DELTA_SCORE, score);
  }

  public void setG2sum(float sum) {
    buffer.putFloat(start + G2SUM, sum);
  }

  public void setSlot(int slot) {
    buffer.putInt(start + SLOT, slot);
  }

  public void setUnseenDays(int days) {
    buffer.putChar(start + UNSEEN_DAYS, (char) days);
  }

  public void admit() {
    buffer.put(start + ADMITTED, (byte) 1);
  }

  public void setWeight(int index, float weight) {
    buffer.putFloat(start + WEIGHTS + index * Float.BYTES, weight);
  }
}
