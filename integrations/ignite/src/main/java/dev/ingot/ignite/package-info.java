/**
 * Tables on Apache Ignite. Servers are its nodes, and workers are thin clients whose changes run as
 * entry processors where the rows live. {@code TableStore} and {@code TableServer} find it.
 *
 * <p>A thin client starts quickly, and its death disturbs no server. Pushes are no transactions: a
 * row remembers the ids of its last requests, which makes a retry safe without locks on hot keys.
 *
 * <p>Ignite goes on alone on both sides of a partition, and its topology validators stop neither
 * reads nor changes that are under way. So each request is a compute task that checks the quorum
 * before and after its work. The vote is dynamic, since a fixed majority would stop two servers
 * when one is killed.
 */
@ApiStatus.Internal
@NullMarked
package dev.ingot.ignite;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
