/**
 * Generators of Ingot's own machine code. A JIT kernel is a small loop nest for one thread, with
 * its sizes, its strides and its pointwise chain built in. It knows nothing of tensors or plans.
 */
@ApiStatus.Internal
@NullMarked
package dev.ingot.runtime.jit;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
