package dev.ingot.runtime.cuda;

/** A stretch of a plan that runs in one place, and is complete when it returns. */
sealed interface Phase permits GpuPhase, HostPhase, SyncPhase {
  void run();

  /** Runs it, and returns the nanoseconds of each of its steps. */
  long[] time();
}
