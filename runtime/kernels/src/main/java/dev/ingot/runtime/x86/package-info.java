/** The instructions of JIT kernels on x86-64, with AVX2 or AVX-512, and their assembler. */
@ApiStatus.Internal
@NullMarked
package dev.ingot.runtime.x86;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
