/** CPU detection: the features and the cache of the processor that this process runs on. */
@ApiStatus.Internal
@NullMarked
package dev.ingot.runtime.cpu;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
