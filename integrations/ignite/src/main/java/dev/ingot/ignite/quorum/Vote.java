package dev.ingot.ignite.quorum;

/**
 * A server's answer to a heartbeat.
 *
 * @param grantsLease whether it promises to accept no view without the sender, for a lease's time
 * @param established whether it has been in an agreed view, or has founded the store
 * @param onView {@link Availability#SERVING} if it accepts the sender's view
 */
public record Vote(boolean grantsLease, boolean established, Availability onView) {}
