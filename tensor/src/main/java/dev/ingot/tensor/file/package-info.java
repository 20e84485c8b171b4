/** The files that several modules share: weights, text that users write, and locks. */
@ApiStatus.Internal
@NullMarked
package dev.ingot.tensor.file;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
