/**
 * Training jobs: the compiled step, the optimiser's state, epochs on Hogwild threads, and
 * checkpoints.
 */
@NullMarked
package dev.ingot.executor.train;

import org.jspecify.annotations.NullMarked;
