/**
 * What workers and servers share: the caches, the requests and replies, and the client that carries
 * them.
 */
@ApiStatus.Internal
@NullMarked
package dev.ingot.ignite.protocol;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
