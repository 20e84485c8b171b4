/** Reading and writing files safely: weights, text and arrays, and their limits. */
@ApiStatus.Internal
@NullMarked
package dev.ingot.tensor.file;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
