/**
 * Cuts kernels into tasks of JIT kernels, sized for the caches and the threads. Images have the
 * axes {@code [image, line, pixel, channel]} here, whatever their strides.
 */
@ApiStatus.Internal
@NullMarked
package dev.ingot.runtime.tiling;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
