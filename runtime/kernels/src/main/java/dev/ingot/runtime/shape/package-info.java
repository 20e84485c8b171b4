/** Immutable sizes and orders of axes. */
@ApiStatus.Internal
@NullMarked
package dev.ingot.runtime.shape;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
