package dev.ingot.runtime.tiling;

import dev.ingot.runtime.schedule.Processor;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.schedule.Task;

/** A kernel that can compute any lines of an image from a few lines of its source. */
abstract sealed class Layer implements EpilogueWork
    permits GemmConvolution, Sliding, ElementwiseWork {
  private final Processor processor;
  private final StepOperand source;
  private final Slide down;
  private final Output output;

  Layer(Processor processor, StepOperand source, Slide down, Output output) {
    this.processor = processor;
    this.source = source;
    this.down = down;
    this.output = output;
  }

  @Override
  public final Processor processor() {
    return processor;
  }

  @Override
  public final Output output() {
    return output;
  }

  final StepOperand source() {
    return source;
  }

  final Slide down() {
    return down;
  }

  /** Returns the size of the weights that each line reads. */
  abstract long weightBytes();

  /**
   * Adds the calls that compute {@code lines} of an image. They lie in order in {@code to}, and if
   * the window is one line high, in {@code from} too.
   */
  abstract void compute(Task task, ImageLines from, ImageLines to, long image, Range lines);
}
