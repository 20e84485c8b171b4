/**
 * Cuts attention into tasks, each of one head and up to 64 queries at a time. If heads are too few
 * for the threads, those share a head's keys and merge their softmaxes, as in flash decoding.
 */
@ApiStatus.Internal
@NullMarked
package dev.ingot.runtime.tiling.attention;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
