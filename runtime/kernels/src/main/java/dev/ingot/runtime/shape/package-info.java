/** Sizes and orders of axes, and the symbolic sizes and guards that let a plan serve a range. */
@ApiStatus.Internal
@NullMarked
package dev.ingot.runtime.shape;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
