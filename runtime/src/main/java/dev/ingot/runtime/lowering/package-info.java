/**
 * Turns a recorded program into steps for the processor at hand: it picks layouts and primitives,
 * fuses post-ops and decides what runs in place.
 */
@ApiStatus.Internal
@NullMarked
package dev.ingot.runtime.lowering;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
