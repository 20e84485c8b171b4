/** Reads and computes large constants a block at a time, so that none is ever in memory whole. */
@NullMarked
package dev.ingot.ir.blocks;

import org.jspecify.annotations.NullMarked;
