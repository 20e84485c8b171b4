/** The one logger of all modules that run a model. */
@ApiStatus.Internal
@NullMarked
package dev.ingot.runtime.log;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
