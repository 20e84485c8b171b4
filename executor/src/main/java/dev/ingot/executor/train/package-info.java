/**
 * Training jobs: the compiled step, the optimiser's state, epochs on Hogwild threads, and
 * checkpoints.
 */
@ApiStatus.Internal
@NullMarked
package dev.ingot.executor.train;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
