/**
 * Collects the steps of a schedule, and knows which memory each may read, overwrite or write into.
 */
@ApiStatus.Internal
@NullMarked
package dev.ingot.runtime.lowering.emit;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
