package dev.ingot.runtime.tiling.rows;

import dev.ingot.runtime.jit.Epilogue;
import dev.ingot.runtime.jit.SizedJitKernel;
import dev.ingot.runtime.jit.Strides;
import dev.ingot.runtime.jit.rows.PointwiseKernel;
import dev.ingot.runtime.schedule.Location;
import dev.ingot.runtime.schedule.Processor;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.schedule.Task;
import dev.ingot.runtime.tiling.Boxes;
import dev.ingot.runtime.tiling.ImageLines;
import dev.ingot.runtime.tiling.Layer;
import dev.ingot.runtime.tiling.Output;
import dev.ingot.runtime.tiling.Range;
import dev.ingot.runtime.tiling.WindowAxis;
import java.util.List;
import java.util.Optional;

/**
 * Pointwise ops or a copy, in one pass. The source has the output's shape, and along the last axis
 * of more than one element it is adjacent, or a float that repeats.
 */
public final class PointwiseWork extends Layer {
  public PointwiseWork(Processor processor, StepOperand source, Output output) {
    super(processor, source, WindowAxis.POINT, output);
  }

  @Override
  public String algorithm() {
    return "pass";
  }

  @Override
  public List<StepOperand> inputs() {
    return List.of(source());
  }

  @Override
  public Optional<List<Object>> tilingParameters() {
    return Optional.of(List.of());
  }

  @Override
  public List<List<Task>> phases() {
    return List.of(shared(Boxes.cover(processor(), source(), output(), false, this::pass)));
  }

  @Override
  public long weightBytes() {
    return 0;
  }

  @Override
  public void compute(Task task, ImageLines from, ImageLines to, long image, Range lines) {
    List<Location> addresses =
        output().addresses(to.at(image, lines.start(), 0, 0), image, lines.start(), 0, 0);
    addresses.add(from.at(image, lines.start(), 0, 0));
    task.call(
        pass(
            result().size(2),
            result().size(3),
            Output.strides(from.view()),
            output().epilogue(to.view())),
        lines.size(),
        addresses);
  }

  private SizedJitKernel pass(long rows, long columns, Strides from, Epilogue epilogue) {
    return PointwiseKernel.of(processor().isa(), rows, columns, source().type(), from, epilogue);
  }
}
