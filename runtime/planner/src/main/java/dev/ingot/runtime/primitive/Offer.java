package dev.ingot.runtime.primitive;

import java.util.Optional;

/**
 * How oneDNN would meet a request.
 *
 * @param implementation oneDNN's name for the code that would run
 * @param packing the layout that it wants for the weights, if the request left that open
 */
public record Offer(
    PrimitiveRequest request,
    String implementation,
    Optional<Descriptor.Packed> packing,
    long scratchpadBytes) {
  /** How fast an implementation is, from the best to the worst. */
  public enum Grade {
    /** Machine code that is generated for the problem. */
    SPECIALISED,
    /** A general GEMM, with separate passes around it. */
    GENERAL,
    /** Loops that are written for clarity. */
    REFERENCE
  }

  /** Judges the implementation by its name, which is all that oneDNN tells about it. */
  public Grade grade() {
    if (implementation.contains("ref") || implementation.startsWith("simple")) {
      return Grade.REFERENCE;
    }
    boolean general =
        implementation.replace("brgemm", "").contains("gemm")
            || implementation.startsWith("conv:any");
    return general ? Grade.GENERAL : Grade.SPECIALISED;
  }

  /** Returns how many weights the request has, without the padding that packing adds. */
  public long weightCount() {
    Descriptor weights = request.arguments().get(Role.WEIGHTS);
    if (weights instanceof Descriptor.Any any) {
      return any.shape().product();
    }
    if (weights instanceof Descriptor.Packed packed) {
      return packed.count();
    }
    return weights instanceof Descriptor.Exact exact ? exact.layout().count() : 0;
  }

  public boolean isSpecialised() {
    return grade() == Grade.SPECIALISED;
  }
}
