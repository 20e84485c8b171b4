package dev.ingot.runtime.weights;

import dev.ingot.runtime.offheap.Span;
import java.nio.ByteBuffer;

/** Weights that are made as they are read. */
record SuppliedWeights(WeightSupplier supplier) implements Weights {
  @Override
  public long length() {
    return supplier.weightsLength();
  }

  @Override
  public void read(long offset, Span target) {
    long position = offset;
    for (ByteBuffer piece : target.pieces()) {
      supplier.readWeights(position, piece);
      position += piece.capacity();
    }
  }

  @Override
  public void close() {}
}
