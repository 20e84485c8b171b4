/** What scoring and training share: a job's graph and context, its threads, and how it reports. */
@ApiStatus.Internal
@NullMarked
package dev.ingot.executor.work;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
