/**
 * The JIT kernels that stream over rows: pointwise ops, reductions, norms, copies and
 * interpolation.
 */
@ApiStatus.Internal
@NullMarked
package dev.ingot.runtime.jit.rows;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
