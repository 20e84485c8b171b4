/**
 * Cuts the work that streams over rows into tasks: pointwise ops, reductions, copies, interpolation
 * and decision trees.
 */
@ApiStatus.Internal
@NullMarked
package dev.ingot.runtime.tiling.rows;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
