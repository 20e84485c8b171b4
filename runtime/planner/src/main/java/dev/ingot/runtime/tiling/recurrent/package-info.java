/** Cuts recurrent layers into tasks, and packs their weights. */
@ApiStatus.Internal
@NullMarked
package dev.ingot.runtime.tiling.recurrent;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
