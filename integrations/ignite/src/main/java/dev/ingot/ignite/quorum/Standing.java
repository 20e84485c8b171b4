package dev.ingot.ignite.quorum;

/** Whether a server may answer requests, and if not, why. */
public record Standing(State state, String reason) {
  public static final Standing SERVING = new Standing(State.SERVING, "");

  /** What becomes of a request. */
  public enum State {
    SERVING,
    /** It will know within seconds, so requests wait. */
    SETTLING,
    /** Only an operator, or a missing server, can change this. */
    REFUSING
  }

  public static Standing settling(String reason) {
    return new Standing(State.SETTLING, reason);
  }

  public static Standing refusing(String reason) {
    return new Standing(State.REFUSING, reason);
  }

  public boolean is(State other) {
    return state == other;
  }
}
