package dev.ingot.runtime.dnnl;

import org.bytedeco.javacpp.Pointer;

/**
 * A JavaCPP pointer to memory that something else owns. JavaCPP allocates nothing here, because its
 * check of the physical memory is slow and fails falsely under ZGC.
 */
final class Address extends Pointer {
  Address(long value) {
    this.address = value;
  }
}
