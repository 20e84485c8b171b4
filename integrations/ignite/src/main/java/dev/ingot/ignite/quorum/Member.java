package dev.ingot.ignite.quorum;

import java.util.UUID;

/**
 * One run of a server. A server that is restarted is a new member, since it has lost its rows.
 *
 * @param order rises with each server that joins
 * @param address what messages call it
 */
public record Member(UUID id, long order, String address) {}
