package dev.ingot.runtime.lowering.emit;

import dev.ingot.runtime.layout.Layout;
import dev.ingot.runtime.schedule.Constant;
import dev.ingot.runtime.schedule.PlanRemark.Topic;
import dev.ingot.runtime.schedule.Reason;
import dev.ingot.runtime.schedule.StepOperand;
import java.util.List;
import java.util.Objects;

/** Finds the memory for a step's result: an operand that dies there, or else new memory. */
public final class InPlaceWrites {
  private final StepEmitter emitter;
  private final Lifetimes lifetimes;

  public InPlaceWrites(StepEmitter emitter, Lifetimes lifetimes) {
    this.emitter = emitter;
    this.lifetimes = lifetimes;
  }

  /**
   * Returns the first of {@code candidates} that a result in {@code layout} may overwrite, and else
   * new memory.
   */
  public StepOperand place(Layout layout, List<StepOperand> candidates) {
    for (StepOperand candidate : candidates) {
      if (lifetimes.canHold(candidate, layout)) {
        return overwrite(candidate, layout);
      }
    }
    for (StepOperand candidate : candidates) {
      refuse(candidate, layout, Objects.requireNonNull(lifetimes.obstacle(candidate, layout)));
    }
    return emitter.allocate(layout);
  }

  /** Returns the memory of {@code operand}, which {@link Lifetimes#canHold} the result. */
  public StepOperand overwrite(StepOperand operand, Layout layout) {
    emitter
        .journal()
        .remark(
            Topic.IN_PLACE, "writes over %s, which nothing reads later", emitter.nameOf(operand));
    return operand.overwritten(layout);
  }

  /**
   * Notes that a kernel leaves {@code operands} alone, for the reason {@code why} unless they must
   * stay anyway.
   */
  public void spare(Layout layout, List<StepOperand> operands, Reason why) {
    for (StepOperand operand : operands) {
      refuse(operand, layout, Objects.requireNonNullElse(lifetimes.obstacle(operand, layout), why));
    }
  }

  /** No reader expects a write over a constant or a broadcast, so those get no remark. */
  private void refuse(StepOperand operand, Layout layout, Reason why) {
    if (!(operand.storage() instanceof Constant)
        && operand.layout().compacted().symCount().recorded() == layout.symCount().recorded()) {
      emitter
          .journal()
          .remark(Topic.IN_PLACE, "does not write over %s, as %s", emitter.nameOf(operand), why);
    }
  }
}
