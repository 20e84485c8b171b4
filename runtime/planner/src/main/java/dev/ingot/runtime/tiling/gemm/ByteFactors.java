package dev.ingot.runtime.tiling.gemm;

import dev.ingot.runtime.isa.DotProduct;
import dev.ingot.runtime.jit.gemm.Int8GemmKernel;
import dev.ingot.runtime.schedule.StepOperand;

/**
 * What an int8 {@link GemmConvolution} needs besides its weights. See {@link Int8GemmKernel}.
 *
 * @param sumsPadding whether there is padding, and it does not count as zero in the products
 * @param columnSums minus the sum of each column's weights
 * @param zeroPoint the source's, one {@code u8}
 */
public record ByteFactors(
    DotProduct instruction, boolean sumsPadding, StepOperand columnSums, StepOperand zeroPoint) {}
