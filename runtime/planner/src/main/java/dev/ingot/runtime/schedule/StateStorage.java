package dev.ingot.runtime.schedule;

import dev.ingot.runtime.shape.SymInt;
import java.util.List;

/**
 * The buffer in which a sequence keeps an input between calls. It is row-major for a tensor of
 * {@link #capacity} positions, of which the input has the first.
 */
public final class StateStorage implements Storage {
  private final SymInt capacity;
  private final SymInt bytes;
  private final List<Integer> outputs;

  /** Takes the places of those outputs that are the input, or the input with more positions. */
  public StateStorage(SymInt capacity, SymInt bytes, List<Integer> outputs) {
    this.capacity = capacity;
    this.bytes = bytes;
    this.outputs = List.copyOf(outputs);
  }

  public SymInt capacity() {
    return capacity;
  }

  /** Tells whether an output stays in this buffer, and so is not copied out. */
  public boolean keeps(int output) {
    return outputs.contains(output);
  }

  @Override
  public long bytes() {
    return bytes.longValue();
  }

  @Override
  public SymInt symBytes() {
    return bytes;
  }
}
