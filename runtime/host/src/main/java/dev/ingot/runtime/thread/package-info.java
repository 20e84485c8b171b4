/** The thread of a stream, its thread pool, and how an interrupted caller leaves it safely. */
@ApiStatus.Internal
@NullMarked
package dev.ingot.runtime.thread;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
