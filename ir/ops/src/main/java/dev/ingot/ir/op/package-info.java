/**
 * The ops. Each is defined in one place: its attributes, traits, type inference and reference
 * evaluation.
 */
@ApiStatus.Internal
@NullMarked
package dev.ingot.ir.op;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
