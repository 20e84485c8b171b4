/**
 * Where the dense parameters and their optimiser's state lie, and how a thread reads and updates
 * them.
 */
@ApiStatus.Internal
@NullMarked
package dev.ingot.executor.train.update;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
