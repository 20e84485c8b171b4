/** Writes a file beside its target and moves it there, keeping links and permissions. */
@ApiStatus.Internal
@NullMarked
package dev.ingot.tensor.staging;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
