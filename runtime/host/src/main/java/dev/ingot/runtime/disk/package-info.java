/** The scratch files that hold what is offloaded to disk, and reading them ahead of their use. */
@ApiStatus.Internal
@NullMarked
package dev.ingot.runtime.disk;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
