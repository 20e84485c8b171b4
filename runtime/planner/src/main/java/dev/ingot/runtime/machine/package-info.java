/**
 * Descriptions of the machines that the planner plans for: instruction set, cache, threads, and
 * what oneDNN offers there.
 */
@ApiStatus.Internal
@NullMarked
package dev.ingot.runtime.machine;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
