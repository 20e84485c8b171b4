/**
 * Native memory: blocks, whole pages, and pages of machine code. Each has one owner that frees it.
 */
@ApiStatus.Internal
@NullMarked
package dev.ingot.runtime.offheap;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
