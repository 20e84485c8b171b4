/** The bytes of sparse rows, and the off-heap hash map and the blocks that hold them. */
@ApiStatus.Internal
@NullMarked
package dev.ingot.runtime.table.row;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
