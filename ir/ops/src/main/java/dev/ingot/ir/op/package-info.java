/**
 * The ops. Each is defined in one place: its attributes, traits, type inference and reference
 * evaluation. They share one package, since on the class path a sealed interface permits no other.
 *
 * <p>There is no batch norm: it is a multiplication and an addition, which the rules for any scale
 * and shift fold. A transposition of a result is a step among its post-ops, and no attribute. So
 * each post-op meets its operand in that operand's layout, and absorbing a transposition is a local
 * rewrite.
 */
@ApiStatus.Internal
@NullMarked
package dev.ingot.ir.op;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
