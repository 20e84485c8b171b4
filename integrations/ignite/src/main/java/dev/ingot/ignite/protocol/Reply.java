package dev.ingot.ignite.protocol;

import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * A server's reply to a {@link Request}. Ignite cannot marshal a record, so it travels as an array.
 *
 * @param store the id of the store that the server belongs to
 * @param failure why the request failed, or null if it did not
 */
public record Reply(UUID store, @Nullable String failure, @Nullable Object answer) {
  /** Starts the failure of a server that has no quorum. */
  public static final String REFUSES = "it refuses requests, as ";

  /** The failure of a request that was meant for the servers' previous store. */
  public static final String OTHER_STORE =
      "it has been restarted, and has lost the tables that this worker used. Connect anew and load a save";

  public static Reply decode(Object[] fields) {
    return new Reply((UUID) fields[0], (String) fields[1], fields[2]);
  }

  @Nullable Object[] encode() {
    return new @Nullable Object[] {store, failure, answer};
  }
}
