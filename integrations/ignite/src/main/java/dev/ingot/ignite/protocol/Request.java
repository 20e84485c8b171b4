package dev.ingot.ignite.protocol;

import java.util.Arrays;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a server can be asked. A request travels as an array of its name, the id of the store that
 * it is meant for or null, and its arguments, which are strings, numbers, ids and arrays.
 */
public enum Request {
  /** Answers a {@link ServerReport}. */
  REPORT,
  /** Stops the server, and all others if it is serving. */
  STOP,
  /** Makes the server and those that it sees go on without those that they miss. */
  PROMOTE,

  /** From a server: its id, and the ids in its view. Answers a vote. */
  HEARTBEAT,
  /** From a server that is stopping: its id. */
  FAREWELL,
  /** From the server that was asked to {@link #PROMOTE}. */
  FOLLOW_PROMOTION,

  /** Takes a cache's name. */
  CREATE_CACHE,
  /** Takes a cache and a partition or null, and answers the keys. */
  KEYS,
  /** Takes a cache and keys, and answers a map of the entries that there are. */
  GET,
  /** Takes a cache, a key and a value, and answers the value that was there. */
  PUT_IF_ABSENT,
  /** Takes a cache, a key and a value. */
  PUT,
  /**
   * Takes a cache, keys and the arguments of the entry processor, and answers a map of its answers.
   */
  APPLY;

  /** The elements of an encoded request that come before its arguments. */
  public static final int HEADER = 2;

  public @Nullable Object[] encode(@Nullable UUID store, @Nullable Object... arguments) {
    return Stream.concat(Stream.of(name(), store), Arrays.stream(arguments)).toArray();
  }

  /**
   * Tells whether the request reads or changes the store, so that only a serving server answers.
   */
  public boolean isFenced() {
    return switch (this) {
      case REPORT, STOP, PROMOTE, HEARTBEAT, FAREWELL, FOLLOW_PROMOTION -> false;
      case CREATE_CACHE, KEYS, GET, PUT_IF_ABSENT, PUT, APPLY -> true;
    };
  }
}
