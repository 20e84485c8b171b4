/** The instructions of JIT kernels on 64-bit ARM, with NEON, and their assembler. */
@ApiStatus.Internal
@NullMarked
package dev.ingot.runtime.aarch64;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
