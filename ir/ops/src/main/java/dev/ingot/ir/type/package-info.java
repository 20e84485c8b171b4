/** Tensor types, whose sizes are expressions over named symbols. */
@ApiStatus.Internal
@NullMarked
package dev.ingot.ir.type;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
