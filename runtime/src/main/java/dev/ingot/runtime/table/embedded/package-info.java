/** The storage that keeps tables in this process, with sparse rows outside the heap. */
@ApiStatus.Internal
@NullMarked
package dev.ingot.runtime.table.embedded;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
