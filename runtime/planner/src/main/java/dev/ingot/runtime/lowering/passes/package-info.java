/** Rewrites of a whole program before its kernels are lowered, and of a whole schedule after. */
@ApiStatus.Internal
@NullMarked
package dev.ingot.runtime.lowering.passes;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
