package dev.ingot.runtime.weights;

import java.nio.ByteBuffer;

/**
 * A class loader that makes any part of its model's weights on demand. A model that was compiled in
 * memory and is offloaded reads them through this, and so never has them whole.
 */
public interface WeightSupplier {
  /** Returns the length of the weights in bytes, the header included. */
  long weightsLength();

  /** Fills what remains of {@code target} from {@code offset} on. Any thread may call this. */
  void readWeights(long offset, ByteBuffer target);
}
