/**
 * Descriptions of the machines that the planner plans for: instruction set, cache, threads, and
 * what oneDNN offers there.
 *
 * <p>The offers for AVX2 are those of oneDNN 3.11, which a test compares on such a machine. Those
 * for AVX-512 follow by analogy, and those for NEON were seen under QEMU.
 */
@ApiStatus.Internal
@NullMarked
package dev.ingot.runtime.machine;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
