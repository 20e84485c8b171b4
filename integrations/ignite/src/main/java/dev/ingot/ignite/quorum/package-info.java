/**
 * Decides which servers may serve when they lose sight of each other, by dynamic voting with
 * leases. It knows nothing of Ignite, the network or the clock.
 */
@ApiStatus.Internal
@NullMarked
package dev.ingot.ignite.quorum;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
