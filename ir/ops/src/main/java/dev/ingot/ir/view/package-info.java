/**
 * The algebra of strided views and of orders of axes, over numbers and over symbolic sizes alike.
 * The reference evaluator does without it, and so tests it.
 */
@ApiStatus.Internal
@NullMarked
package dev.ingot.ir.view;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
