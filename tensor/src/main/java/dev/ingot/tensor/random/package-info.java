/** Seeded random tensors, which are the same on every machine. */
@ApiStatus.Internal
@NullMarked
package dev.ingot.tensor.random;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
