/**
 * The graph of one training step: the loss, its gradients, and where the trained parameters lie.
 */
@ApiStatus.Internal
@NullMarked
package dev.ingot.executor.train.step;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
