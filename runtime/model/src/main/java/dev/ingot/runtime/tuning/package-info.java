/** Timing the methods that lowering can choose between, and the choices that a jar stores. */
@ApiStatus.Internal
@NullMarked
package dev.ingot.runtime.tuning;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
