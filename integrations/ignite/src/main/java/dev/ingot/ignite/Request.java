package dev.ingot.ignite;

/**
 * What a server can be asked. A request travels as an array of its name, the id of the store that
 * it is meant for or null, and its arguments, which are strings, numbers, ids and arrays.
 */
enum Request {
  /** Answers a {@link Report}. */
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
  /** Takes a cache, keys and the arguments of {@link Once}, and answers a map of its answers. */
  APPLY;

  /**
   * Tells whether the request reads or changes the store, so that only a serving server answers.
   */
  boolean isFenced() {
    return switch (this) {
      case REPORT, STOP, PROMOTE, HEARTBEAT, FAREWELL, FOLLOW_PROMOTION -> false;
      case CREATE_CACHE, KEYS, GET, PUT_IF_ABSENT, PUT, APPLY -> true;
    };
  }
}
