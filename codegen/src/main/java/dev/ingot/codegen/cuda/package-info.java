/**
 * Lowers the GPU's nodes of a placed graph to CUDA C++. Each kernel is a generated struct, which
 * says how to address its operands and how to finish its result, inside a hand-written skeleton
 * from this package's resources. No name or other text of the user's reaches that source.
 *
 * <p>Fixed sizes are constants in the code, and symbolic ones are arguments. A matmul or a
 * convolution is an implicit GEMM, which is compiled for one tile, or for up to three if its sizes
 * are symbolic. It reads 16 bytes at a time along its sum, so an operand that lies otherwise is
 * copied first, a weight once at load. Where tiles are too few to fill the GPU, blocks share each
 * sum, and its parts are added in a fixed order. Only sums of products use fused multiply-adds.
 *
 * <p>Layouts are settled here, since kernels are faster for knowing their strides, and a plan only
 * picks tiles and addresses. One kernel appends to a KV cache, in place or not: the buffer's
 * capacity and first position are arguments, which for plain tensors make it a {@code concat}.
 *
 * <p>A GPU model's class also holds the whole model for the CPU, over the same weights. Recording
 * that checks a call's sizes with the same messages on both targets, and it is the fallback.
 */
@ApiStatus.Internal
@NullMarked
package dev.ingot.codegen.cuda;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
