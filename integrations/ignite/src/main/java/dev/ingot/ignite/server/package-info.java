/** A server: its Ignite node, its answers to requests, and its watch over the other servers. */
@ApiStatus.Internal
@NullMarked
package dev.ingot.ignite.server;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
