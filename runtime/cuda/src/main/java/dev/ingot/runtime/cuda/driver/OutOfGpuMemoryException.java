package dev.ingot.runtime.cuda.driver;

import dev.ingot.tensor.IngotException;

/** The driver has refused an allocation. One may succeed after others are freed. */
public final class OutOfGpuMemoryException extends IngotException {
  private static final long serialVersionUID = 1;

  OutOfGpuMemoryException(String message) {
    super(message);
  }
}
