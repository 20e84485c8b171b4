/**
 * Cuts matmuls and direct convolutions into tasks. They read their source in place and skip
 * padding. At batch 1 much of a model's time is the wait for weights, so each panel is prefetched
 * while the one before is used.
 */
@ApiStatus.Internal
@NullMarked
package dev.ingot.runtime.tiling.gemm;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
