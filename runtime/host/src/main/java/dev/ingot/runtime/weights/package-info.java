/** Reads a model's weights by position, from a jar, a file or any other resource. */
@ApiStatus.Internal
@NullMarked
package dev.ingot.runtime.weights;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
