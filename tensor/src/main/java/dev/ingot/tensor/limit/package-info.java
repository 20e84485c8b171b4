/** The limits on what a file can ask for. */
@ApiStatus.Internal
@NullMarked
package dev.ingot.tensor.limit;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
