/**
 * The small instruction set that JIT kernels are written in, so that each is written once. Every
 * processor family implements its two emitters, one for scalars and one for vectors.
 *
 * <p>There is no register allocator. A kernel names its 15 general registers and its vector
 * registers, and may take any operand from memory, as on x86. ARM has enough registers left over to
 * load those into. A new instruction is a member of {@link VectorOp} or a method of an emitter,
 * with a line each in {@code X86Vectors} and {@code NeonVectors}.
 *
 * <p>Only the dispatcher is called from outside, so it alone knows a calling convention. On ARM64
 * nothing touches x18, which Apple and Windows reserve.
 */
@ApiStatus.Internal
@NullMarked
package dev.ingot.runtime.isa;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
