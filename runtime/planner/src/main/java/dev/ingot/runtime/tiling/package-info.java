/**
 * Cuts kernels into tasks of JIT kernels, sized for the caches and the threads. Images have the
 * axes {@code [image, line, pixel, channel]} here, whatever their strides.
 *
 * <p>Matmuls read their source in place and skip padding. At batch 1 much of a model's time is the
 * wait for weights, so each panel is prefetched while the one before is used. Attention takes one
 * head and up to 64 queries at a time. If heads are too few for the threads, those share a head's
 * keys and merge their softmaxes, as in flash decoding.
 */
@ApiStatus.Internal
@NullMarked
package dev.ingot.runtime.tiling;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
