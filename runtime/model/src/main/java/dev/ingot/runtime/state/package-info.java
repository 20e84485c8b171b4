/** Where a sequence keeps its state between calls: on the heap, or in place in native memory. */
@ApiStatus.Internal
@NullMarked
package dev.ingot.runtime.state;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
