/**
 * Where a sequence keeps its state between calls: on the heap, or in place in native memory.
 *
 * <p>A call gets a state as an opaque tensor, which has a shape but no elements on the heap. It
 * writes only beyond the state's length, so a failed call loses nothing. A buffer's capacity is the
 * next multiple of 256 positions, so its strides follow from a call's sizes.
 */
@ApiStatus.Internal
@NullMarked
package dev.ingot.runtime.state;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
