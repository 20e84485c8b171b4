package dev.ingot.runtime.primitive;

import dev.ingot.runtime.layout.Layout;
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
