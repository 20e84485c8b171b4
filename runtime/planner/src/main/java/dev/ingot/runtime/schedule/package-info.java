/**
 * What lowering makes of a program: steps and the memory that they name, as values without
 * addresses.
 */
@ApiStatus.Internal
@NullMarked
package dev.ingot.runtime.schedule;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
