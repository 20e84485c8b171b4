/**
 * How much more memory the process can have, what running calls have claimed of it, and where their
 * buffers lie in an arena.
 */
@ApiStatus.Internal
@NullMarked
package dev.ingot.runtime.memory;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
