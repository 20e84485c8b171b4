/**
 * Lowers convolutions, matmuls, attention and reductions to JIT kernels, or says why there is none
 * for them.
 */
@ApiStatus.Internal
@NullMarked
package dev.ingot.runtime.lowering.jit;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
