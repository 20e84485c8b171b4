/**
 * Turns a recorded program into a schedule for a machine. {@link Planner} is the entry, and {@code
 * KernelLowering} offers each kernel to the package {@code jit}, and else takes it to {@code
 * family} for oneDNN and Java.
 *
 * <p>The planner reads weights only where a decision depends on their values: scalars, the range of
 * 8-bit weights, and the filters for Winograd. Summing a residual in place is its choice and no
 * rewrite's, since that depends on layouts and lifetimes. So is offload, since only it knows the
 * packed sizes, and a load option may change the settings. The golden files in {@code
 * compiler/src/test/golden/planner} pin its decisions.
 */
@ApiStatus.Internal
@NullMarked
package dev.ingot.runtime.lowering;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
