/** The JIT kernels of attention and of rotary embeddings. */
@ApiStatus.Internal
@NullMarked
package dev.ingot.runtime.jit.attention;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
