package dev.ingot.ignite.quorum;

/** Whether a server may answer requests, and if not, why. */
public record Availability(State state, String reason) {
  public static final Availability SERVING = new Availability(State.SERVING, "");

  /** What becomes of a request. */
  public enum State {
    SERVING,
    /** The server will know within seconds, so requests wait. */
    SETTLING,
    /** Only an operator, or a missing server, can change this. */
    REFUSING
  }

  public static Availability settling(String reason) {
    return new Availability(State.SETTLING, reason);
  }

  public static Availability refusing(String reason) {
    return new Availability(State.REFUSING, reason);
  }

  public boolean is(State other) {
    return state == other;
  }
}
