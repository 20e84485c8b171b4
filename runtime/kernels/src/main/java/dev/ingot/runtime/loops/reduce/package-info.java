/** Reductions, softmax, scans and sorts in Java. */
@ApiStatus.Internal
@NullMarked
package dev.ingot.runtime.loops.reduce;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
