/** Reverse-mode automatic differentiation, which adds the gradients of a loss to a graph. */
@ApiStatus.Internal
@NullMarked
package dev.ingot.ir.autodiff;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
