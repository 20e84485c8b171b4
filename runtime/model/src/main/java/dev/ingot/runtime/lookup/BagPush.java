package dev.ingot.runtime.lookup;

import dev.ingot.runtime.program.UsedByGeneratedCode;

/**
 * One {@code embedding_bag_push}, as generated code states it.
 *
 * @param output the index of the model's output, where the plan has the gradient instead
 * @param click the index of the plan's output that has the clicks, or {@link #NO_CLICK}
 */
@UsedByGeneratedCode
public record BagPush(Bag bag, int output, int click) {
  public static final int NO_CLICK = -1;
}
