package dev.ingot.runtime.dnnl;

import java.nio.ByteBuffer;
import org.bytedeco.javacpp.Pointer;

/**
 * A JavaCPP pointer to memory that something else owns. JavaCPP allocates nothing here, because its
 * check of the physical memory is slow and fails falsely under ZGC.
 */
public final class Address extends Pointer {
  Address(long value) {
    this.address = value;
  }

  /** Returns where a direct buffer starts, whatever its position. It allocates nothing. */
  public static long startOf(ByteBuffer direct) {
    return getDirectBufferAddress(direct);
  }
}
