/**
 * Plans that are made ahead of time. A jar holds them for the likeliest machines, with their tasks
 * tiled and their JIT kernels assembled, so that a first call there only binds and runs.
 *
 * <p>The jar holds the weights plain, and the first call packs them. Packed, they would suit one
 * instruction set, and Winograd's form is up to four times as large.
 */
@ApiStatus.Internal
@NullMarked
package dev.ingot.runtime.aot;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
