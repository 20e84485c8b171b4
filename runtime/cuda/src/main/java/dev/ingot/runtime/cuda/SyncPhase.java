package dev.ingot.runtime.cuda;

/** The wait for offloaded parameters, which were asked for some phases ago. */
record SyncPhase(ParameterBuffers.ScheduledDelivery delivery) implements Phase {
  @Override
  public void run() {
    delivery.await();
  }

  @Override
  public long[] time() {
    long start = System.nanoTime();
    run();
    return new long[] {System.nanoTime() - start};
  }
}
