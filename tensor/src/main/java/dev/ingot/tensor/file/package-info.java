/** Reading and writing files safely: weights, text and locks. */
@ApiStatus.Internal
@NullMarked
package dev.ingot.tensor.file;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
