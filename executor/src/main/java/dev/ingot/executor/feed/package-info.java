/**
 * Feeds, which turn a data file into batches of named tensors: MultiSlot text, CSV and {@code
 * .npy}, plain or gzipped.
 */
@NullMarked
package dev.ingot.executor.feed;

import org.jspecify.annotations.NullMarked;
