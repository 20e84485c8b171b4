package dev.ingot.executor.conf;

import dev.ingot.tensor.IngotException;
import java.util.function.Function;

/**
 * A value from a job's files, for checks that can only be made later.
 *
 * @param place where it stands, as {@code score.conf:7:3}
 */
public record Setting<T>(T value, String place) {
  /** Returns an error that points at the value. */
  public IngotException error(String cause) {
    return new IngotException(place + ": " + cause);
  }

  /** Converts the value. An {@link IngotException} on the way points at it. */
  public <R> R to(Function<T, R> conversion) {
    try {
      return conversion.apply(value);
    } catch (IngotException e) {
      throw new IngotException(place + ": " + e.getMessage(), e);
    }
  }
}
