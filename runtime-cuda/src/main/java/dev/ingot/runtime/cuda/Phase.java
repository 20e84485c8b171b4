package dev.ingot.runtime.cuda;

import dev.ingot.runtime.PlanStep;
import java.util.List;

/** A stretch of a plan that runs in one place, and is complete when it returns. */
sealed interface Phase permits GpuPhase, HostPhase, SyncPhase {
  void run();

  List<PlanStep> steps();

  /** Runs it, and returns the nanoseconds of each of its {@link #steps}. */
  long[] time();
}
