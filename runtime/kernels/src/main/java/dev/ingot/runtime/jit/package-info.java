/**
 * What all JIT kernels share: arguments, loops, epilogues and the dispatcher. The kernels are in
 * the packages below. A JIT kernel is a small loop nest for one thread, with its post-ops built in.
 * It knows nothing of tensors or plans.
 *
 * <p>A kernel's code holds its register tile, the remainders of its loops, its post-ops, which
 * strides are zero, and what follows from the weights, such as a window. Loop counts, the depth of
 * a GEMM and the other strides are arguments, which its record names by a {@link KernelSize}. There
 * are two exceptions: a GEMM is generated for each stride between its source's rows, and Winograd's
 * transforms for each size of their block.
 *
 * <p>Only stores are cut to size, so a load may reach up to one vector past a tensor. All native
 * memory has that much to spare.
 */
@ApiStatus.Internal
@NullMarked
package dev.ingot.runtime.jit;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
