/** Where the elements of a tensor lie in memory. */
@ApiStatus.Internal
@NullMarked
package dev.ingot.runtime.layout;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
