/** Makes the compressed weights of a graph from a model's constants, without changing any value. */
@ApiStatus.Internal
@NullMarked
package dev.ingot.ir.compressed;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
