package dev.ingot.runtime;

/**
 * An input that takes what an output of the previous call gave, such as one tensor of a KV cache. A
 * {@link SequenceState} keeps it between calls.
 *
 * @param axis the one that counts positions and starts empty, or {@link #NO_AXIS}
 * @param widened whether it has 16-bit floats that the model computes with as {@code f32}, so that
 *     a sequence may keep them as that
 */
public record StateSpec(String input, String output, Update update, int axis, boolean widened) {
  /** The axis of a state that has no positions. */
  public static final int NO_AXIS = -1;

  /** Takes a state that is kept in its own type. */
  public StateSpec(String input, String output, Update update, int axis) {
    this(input, output, update, axis, false);
  }

  /** What a call does to a state. */
  public enum Update {
    /** It appends positions along the axis, as to a KV cache. */
    APPEND,
    /** It leaves the state as it is, or computes it anew, as with the keys of cross-attention. */
    KEEP,
    /** It computes the next state from this one, as a recurrent layer does. */
    REPLACE
  }
}
