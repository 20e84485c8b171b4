/**
 * Feeds, which turn a data file into batches of named tensors: MultiSlot text, CSV and {@code
 * .npy}, plain or gzipped.
 */
@ApiStatus.Internal
@NullMarked
package dev.ingot.executor.feed;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
