package dev.ingot.runtime.primitive;

import java.util.Optional;

/**
 * What oneDNN offers on one machine. For the machine at hand the library itself answers, and for a
 * fixed one a table of rules does.
 */
public interface PrimitiveLibrary {
  /** Whether a model that allows bf16 multiplies in it. */
  enum Bf16 {
    NONE,
    /** oneDNN converts to f32 and back, which is only good for tests. */
    EMULATED,
    /** The processor has AVX-512 bf16, as any does that has AMX. */
    NATIVE
  }

  /**
   * Tells how oneDNN would compute {@code request}, if it can and is {@link Coverage trusted} to.
   */
  default Optional<Offer> offer(PrimitiveRequest request) {
    return Coverage.includes(request) ? implement(request) : Optional.empty();
  }

  /** As {@link #offer}, for a request that is known to be trusted. */
  Optional<Offer> implement(PrimitiveRequest request);

  /** Tells why oneDNN cannot be loaded on this machine, which then offers nothing. */
  default Optional<String> absence() {
    return Optional.empty();
  }

  /** Tells whether int8 kernels sum in 32 bits. Otherwise pairs of products saturate at 16. */
  boolean hasVnni();

  /** Tells whether kernels are generated for AVX-512. */
  boolean hasAvx512();

  /** Tells whether int8 kernels multiply in AMX's tiles, which no JIT kernel does. */
  default boolean hasAmx() {
    return false;
  }

  Bf16 bf16();
}
