package dev.ingot.runtime.flow;

import dev.ingot.runtime.gpu.GpuRecorder;
import dev.ingot.runtime.program.Recorder;
import dev.ingot.runtime.program.UsedByGeneratedCode;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A straight-line part of a model. It is planned like a whole model, once for a range of sizes.
 *
 * @param index its place among the model's segments, from 0
 * @param kernels records it for the CPU
 * @param onGpu records it for the GPU, if any of it runs there
 * @param outputs how many results it has
 * @param inputs the names of its operands
 */
@UsedByGeneratedCode
public record Segment(
    int index,
    Consumer<Recorder> kernels,
    @Nullable Consumer<GpuRecorder> onGpu,
    int outputs,
    List<String> inputs) {}
