/** The seam between a model and what runs it, and the back end of the CPU. */
@ApiStatus.Internal
@NullMarked
package dev.ingot.runtime.backend;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
