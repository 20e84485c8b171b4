/**
 * Runs schedules: it makes their constants and code, binds their steps to an arena, and caches the
 * plans.
 */
@ApiStatus.Internal
@NullMarked
package dev.ingot.runtime.plan;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
