/**
 * Runs a kernel's post-ops: as many as can be inside its JIT kernel or its primitive, and the rest
 * as further steps.
 */
@ApiStatus.Internal
@NullMarked
package dev.ingot.runtime.lowering.epilogue;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
