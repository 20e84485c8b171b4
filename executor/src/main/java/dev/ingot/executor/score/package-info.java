/**
 * Scoring: a file of results for each data file, written whole or not at all, and resumed after a
 * kill.
 */
@ApiStatus.Internal
@NullMarked
package dev.ingot.executor.score;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
