/**
 * Symbolic sizes, and the guards that let one plan serve a range of them.
 *
 * <p>In a lowering, {@code size}, {@code count} and {@link Dims#get} return a {@code long}, and
 * thereby pin the plan to that value, which is always correct. To keep the range, compare through
 * {@code symSize}, {@code symCount} and {@link Dims#has}, wrap a cost model in {@link Dims#decide},
 * and emit a {@code WorkRecipe} that resolves its operands. {@code PlanRangeTest} counts plans.
 */
@ApiStatus.Internal
@NullMarked
package dev.ingot.runtime.shape;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
