/** How much more memory the process can have, and what running calls have claimed of it. */
@ApiStatus.Internal
@NullMarked
package dev.ingot.runtime.memory;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
