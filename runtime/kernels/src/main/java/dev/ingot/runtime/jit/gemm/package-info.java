/** The microkernels of matmuls and direct convolutions, on floats, bytes and compressed weights. */
@ApiStatus.Internal
@NullMarked
package dev.ingot.runtime.jit.gemm;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
