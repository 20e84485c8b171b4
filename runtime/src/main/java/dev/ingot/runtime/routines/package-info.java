/**
 * Generators of Ingot's own machine code. A routine is a small loop nest for one thread, with its
 * sizes, its strides and its pointwise chain built in. It knows nothing of tensors or plans.
 */
@ApiStatus.Internal
@NullMarked
package dev.ingot.runtime.routines;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
