/** Lays out a graph's parameters as a weights file, and streams that file a block at a time. */
@ApiStatus.Internal
@NullMarked
package dev.ingot.ir.weights;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
