/**
 * Loops in Java for images: sampling, pooling, boxes, and preparing the filters of convolutions.
 */
@ApiStatus.Internal
@NullMarked
package dev.ingot.runtime.loops.image;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
