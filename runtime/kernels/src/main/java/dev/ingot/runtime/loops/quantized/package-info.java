/** Loops in Java that prepare int8 and compressed weights, and quantise activations. */
@ApiStatus.Internal
@NullMarked
package dev.ingot.runtime.loops.quantized;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
