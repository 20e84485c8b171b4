/** Pointwise ops in Java, for every element type. */
@ApiStatus.Internal
@NullMarked
package dev.ingot.runtime.loops.pointwise;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
