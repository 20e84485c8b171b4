/** The JIT kernels of convolutions that are no plain GEMM: Winograd's transforms, and stencils. */
@ApiStatus.Internal
@NullMarked
package dev.ingot.runtime.jit.conv;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
