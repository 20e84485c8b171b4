package dev.ingot.runtime.isa;

/** The ways to fill a vector register from memory. */
public enum VectorLoad {
  /** Takes 32 bits for each lane. */
  WHOLE,
  /** Takes the same 32 bits for all lanes. */
  BROADCAST,
  /** Widens a byte for each lane to an integer. */
  UNSIGNED_BYTES,
  /** Widens a byte for each lane to an integer. */
  SIGNED_BYTES
}
