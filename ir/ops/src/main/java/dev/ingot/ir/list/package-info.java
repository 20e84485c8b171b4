/** Cuts and joins of lists, which the JDK lacks. */
@ApiStatus.Internal
@NullMarked
package dev.ingot.ir.list;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
