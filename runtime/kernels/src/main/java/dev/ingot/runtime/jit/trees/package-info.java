/** The JIT kernels that walk decision trees. */
@ApiStatus.Internal
@NullMarked
package dev.ingot.runtime.jit.trees;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
