/** Sums of products in Java: matmuls of doubles, Fourier transforms and recurrent layers. */
@ApiStatus.Internal
@NullMarked
package dev.ingot.runtime.loops.numeric;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
