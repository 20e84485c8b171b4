/**
 * Runs schedules: it makes their constants and code, binds their steps to an arena, and caches the
 * plans.
 *
 * <p>A plan holds what no size changes: layouts, algorithms, packed weights, JIT kernels, the
 * places of buffers of fixed size, and the task tables of steps that touch only those. A binding
 * adds the values of sizes and strides, the depth-first groups, the other places and tables, and
 * any remainder kernel that no earlier size needed. Of layers that differ only in their memory, a
 * binding tiles the first and relocates its table for the others.
 */
@ApiStatus.Internal
@NullMarked
package dev.ingot.runtime.plan;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
