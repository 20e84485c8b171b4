/**
 * Plans that are made ahead of time. A jar holds them for the likeliest machines, with their tasks
 * tiled and their JIT kernels assembled, so that a first call there only binds and runs.
 */
@ApiStatus.Internal
@NullMarked
package dev.ingot.runtime.aot;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
