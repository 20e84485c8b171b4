/**
 * Turns a recorded program into a schedule for a machine. {@link Planner} is the entry, and {@code
 * KernelLowering} takes each kernel to the class of its family: one of {@code Own*} for Ingot's JIT
 * kernels, and else one that is named for the family, for oneDNN and Java.
 */
@ApiStatus.Internal
@NullMarked
package dev.ingot.runtime.lowering;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
