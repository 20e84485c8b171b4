package dev.ingot.runtime.gpu;

import dev.ingot.runtime.program.UsedByGeneratedCode;
import java.util.function.Consumer;

/**
 * The part of a generated class that runs on a GPU.
 *
 * @param ordinal the N of {@code cuda:N}
 * @param ptxResource the kernels, as a resource relative to the class
 * @param init records what runs once, at load
 * @param call records what runs in each call, for one set of input shapes
 */
@UsedByGeneratedCode
public record GpuCode(
    int ordinal, String ptxResource, Consumer<GpuRecorder> init, Consumer<GpuRecorder> call) {}
