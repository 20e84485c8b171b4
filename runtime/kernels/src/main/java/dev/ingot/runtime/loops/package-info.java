/**
 * Kernels in plain Java, for index work and for whatever oneDNN lacks. This package has what all
 * loops share: tensors in native memory, and the walk over their rows. The loops that most models
 * run allocate when they are bound, and not in each call.
 */
@ApiStatus.Internal
@NullMarked
package dev.ingot.runtime.loops;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
