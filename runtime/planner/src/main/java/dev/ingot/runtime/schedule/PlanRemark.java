package dev.ingot.runtime.schedule;

import java.util.Locale;

/** A decision that the planner made or refused, with its reason. */
public record PlanRemark(Topic topic, Reason reason) {
  /** The kinds of decision. */
  public enum Topic {
    ALGORITHM,
    LAYOUT,
    DEPTH_FIRST,
    IN_PLACE,
    POST_OPS,
    CONCAT,
    STATE,
    BF16,
    VIEW,
    OFFLOAD,
    FALLBACK;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
  }

  public static PlanRemark of(Topic topic, String template, Object... arguments) {
    return new PlanRemark(topic, Reason.of(template, arguments));
  }

  @Override
  public String toString() {
    return topic + ": " + reason;
  }
}
