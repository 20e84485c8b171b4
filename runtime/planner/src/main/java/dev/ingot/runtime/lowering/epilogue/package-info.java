/**
 * Runs a kernel's post-ops: as many as can be inside its JIT kernel or its primitive, and the rest
 * as further steps.
 *
 * <p>A primitive fuses the longest start of the post-ops that oneDNN runs in generated code, up to
 * 32. An operand fuses there if it has one element, one for each channel, or the result's shape. A
 * composite op that no JIT kernel takes runs as a pass for each branch of its formula.
 */
@ApiStatus.Internal
@NullMarked
package dev.ingot.runtime.lowering.epilogue;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
