package dev.ingot.runtime.primitive;

import dev.ingot.runtime.layout.Layout;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** A primitive that is wanted. Equal requests get equal offers, for one number of threads. */
public record PrimitiveRequest(
    PrimitiveOp computation, Map<Role, Descriptor> arguments, List<Fused> postOps) {
  public PrimitiveRequest {
    arguments = Map.copyOf(arguments);
    postOps = List.copyOf(postOps);
  }

  public static PrimitiveRequest reorder(Descriptor from, Descriptor to) {
    return new PrimitiveRequest(
        new PrimitiveOp.Reorder(), Map.of(Role.SOURCE, from, Role.RESULT, to), List.of());
  }

  public PrimitiveRequest with(Role role, Descriptor descriptor) {
    Map<Role, Descriptor> changed = new HashMap<>(arguments);
    changed.put(role, descriptor);
    return new PrimitiveRequest(computation, changed, postOps);
  }

  /** Returns the layout of an argument, unless oneDNN chooses it. */
  public Optional<Layout> layout(Role role) {
    Descriptor descriptor = arguments.get(role);
    if (descriptor instanceof Descriptor.Bf16 narrow) {
      return Optional.of(narrow.floats());
    }
    return descriptor instanceof Descriptor.Exact exact
        ? Optional.of(exact.layout())
        : Optional.empty();
  }
}
