/** The steps that run a program for one set of shapes, and the memory that they work on. */
@ApiStatus.Internal
@NullMarked
package dev.ingot.runtime.plan;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
