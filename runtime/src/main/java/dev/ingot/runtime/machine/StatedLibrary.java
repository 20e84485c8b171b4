package dev.ingot.runtime.machine;

import dev.ingot.runtime.primitive.Computation;
import dev.ingot.runtime.primitive.Descriptor;
import dev.ingot.runtime.primitive.Offer;
import dev.ingot.runtime.primitive.PrimitiveLibrary;
import dev.ingot.runtime.primitive.Request;
import dev.ingot.runtime.primitive.Role;
import java.util.Optional;

/** What oneDNN offers on a fixed machine. */
enum StatedLibrary implements PrimitiveLibrary {
  AVX512,
  AVX2,
  NEON;

  @Override
  public Optional<Offer> implement(Request request) {
    Descriptor weights =
        request.arguments().getOrDefault(Role.WEIGHTS, request.arguments().get(Role.RESULT));
    Optional<Descriptor.Packed> packing =
        weights instanceof Descriptor.Any any
            ? Optional.of(
                new Descriptor.Packed(
                    "", any.shape().product() * any.type().bytes(), any.shape().product()))
            : Optional.empty();
    return weights instanceof Descriptor.Packed
            && !(request.computation() instanceof Computation.Reorder)
        ? Optional.empty()
        : Optional.of(new Offer(request, this == NEON ? "ref:any" : "jit:uni", packing, 0));
  }

  @Override
  public boolean hasVnni() {
    return this == AVX512;
  }

  @Override
  public Bf16 bf16() {
    return this == AVX512 ? Bf16.NATIVE : Bf16.NONE;
  }
}
