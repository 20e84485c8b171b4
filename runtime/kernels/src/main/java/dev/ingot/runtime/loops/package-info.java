/**
 * Kernels in plain Java, for index work and for whatever oneDNN lacks. A loop allocates when it is
 * made, and never when it runs.
 */
@ApiStatus.Internal
@NullMarked
package dev.ingot.runtime.loops;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
