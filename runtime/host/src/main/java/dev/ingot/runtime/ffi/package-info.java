/** Calls into native code through JNA, and the loading of native libraries. */
@ApiStatus.Internal
@NullMarked
package dev.ingot.runtime.ffi;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
