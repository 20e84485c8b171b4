package dev.ingot.ignite;

import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * A server's reply to a {@link Request}. Ignite cannot marshal a record, so it travels as an array.
 *
 * @param store the id of the store that the server belongs to
 * @param failure why the request failed, or null if it did not
 */
record Reply(UUID store, @Nullable String failure, @Nullable Object answer) {
  static Reply decode(Object[] fields) {
    return new Reply((UUID) fields[0], (String) fields[1], fields[2]);
  }

  @Nullable Object[] encode() {
    return new @Nullable Object[] {store, failure, answer};
  }
}
