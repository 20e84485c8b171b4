package dev.ingot.runtime.tiling;

import dev.ingot.runtime.schedule.Processor;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.schedule.Task;

/** A kernel that can compute any lines of an image from a few lines of its source. */
public abstract class Layer implements EpilogueWork {
  private final Processor processor;
  private final StepOperand source;
  private final WindowAxis down;
  private final Output output;

  public Layer(Processor processor, StepOperand source, WindowAxis down, Output output) {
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

  public final StepOperand source() {
    return source;
  }

  public final WindowAxis down() {
    return down;
  }

  /** Returns the size of the weights that each line reads. */
  public abstract long weightBytes();

  /**
   * Adds the calls that compute {@code lines} of an image. They lie in order in {@code to}, and if
   * the window is one line high, in {@code from} too.
   */
  public abstract void compute(Task task, ImageLines from, ImageLines to, long image, Range lines);
}
