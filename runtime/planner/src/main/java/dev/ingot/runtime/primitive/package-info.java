/**
 * oneDNN's primitives as the planner sees them. Requests and offers are plain values, so asking
 * what oneDNN would do leaves nothing to free, and needs no native code.
 */
@ApiStatus.Internal
@NullMarked
package dev.ingot.runtime.primitive;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
