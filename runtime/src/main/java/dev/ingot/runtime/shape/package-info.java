/** Immutable sizes and orders of axes. */
@NullMarked
package dev.ingot.runtime.shape;

import org.jspecify.annotations.NullMarked;
