/** Tensor types, whose sizes are expressions over named symbols. */
@NullMarked
package dev.ingot.ir.type;

import org.jspecify.annotations.NullMarked;
