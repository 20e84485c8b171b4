/**
 * Training jobs: the compiled step, the optimiser's state, epochs on Hogwild threads, and
 * checkpoints.
 *
 * <p>Parameters are inputs of the step, and their gradients outputs. Copying them costs little
 * beside the matmuls, and Hogwild threads, servers and GPUs then need nothing of the runtime that
 * inference does not.
 *
 * <p>A thread's requests to one table stay in order: its push for the last batch goes out before
 * its pull for the next, while it computes. Rows are then exactly one step old, so the overlap
 * costs no reproducibility.
 */
@ApiStatus.Internal
@NullMarked
package dev.ingot.executor.train;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
