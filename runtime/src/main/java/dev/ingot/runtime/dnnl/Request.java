package dev.ingot.runtime.dnnl;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** A primitive that is wanted. Equal requests get equal offers, for one number of threads. */
public record Request(
    Computation computation, Map<Role, Descriptor> arguments, List<Fused> postOps) {
  public Request {
    arguments = Map.copyOf(arguments);
    postOps = List.copyOf(postOps);
  }

  public static Request reorder(Descriptor from, Descriptor to) {
    return new Request(
        new Computation.Reorder(), Map.of(Role.SOURCE, from, Role.RESULT, to), List.of());
  }

  public Request with(Role role, Descriptor descriptor) {
    Map<Role, Descriptor> changed = new HashMap<>(arguments);
    changed.put(role, descriptor);
    return new Request(computation, changed, postOps);
  }

  /** Asks oneDNN how it would compute this, if at all, and if it is {@link Coverage trusted} to. */
  public Optional<Offer> offer() {
    if (!Coverage.includes(this)) {
      return Optional.empty();
    }
    try (PrimitiveDescription description = new PrimitiveDescription(this)) {
      return description.offer();
    }
  }
}
