/** Gathers, scatters and searches in Java. */
@ApiStatus.Internal
@NullMarked
package dev.ingot.runtime.loops.index;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
