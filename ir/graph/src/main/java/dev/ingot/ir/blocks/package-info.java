/** Reads and computes large constants a block at a time, so that none is ever in memory whole. */
@ApiStatus.Internal
@NullMarked
package dev.ingot.ir.blocks;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
