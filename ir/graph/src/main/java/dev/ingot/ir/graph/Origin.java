package dev.ingot.ir.graph;

import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The source nodes that something covers. Origins share their parts, so that a long run of rewrites
 * that each swallow the last takes linear space.
 */
public final class Origin {
  public static final Origin NONE = new Origin(null, List.of());

  private final @Nullable Source source;
  private final List<Origin> parts;

  private Origin(@Nullable Source source, List<Origin> parts) {
    this.source = source;
    this.parts = parts;
  }

  public static Origin of(Source source) {
    return new Origin(source, List.of());
  }

  public static Origin union(List<Origin> parts) {
    return parts.size() == 1 ? parts.get(0) : new Origin(null, List.copyOf(parts));
  }

  /** Returns each source once, in the order of the parts. */
  public List<Source> sources() {
    return Walk.postOrder(List.of(this), origin -> origin.parts).stream()
        .map(origin -> origin.source)
        .filter(Objects::nonNull)
        .distinct()
        .toList();
  }

  /** Returns the name of each source node once. */
  public List<String> names() {
    return sources().stream().map(Source::node).distinct().toList();
  }
}
