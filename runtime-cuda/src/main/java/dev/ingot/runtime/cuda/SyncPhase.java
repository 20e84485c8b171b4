package dev.ingot.runtime.cuda;

import dev.ingot.runtime.PlanStep;
import java.util.List;

/** The wait for offloaded parameters, which were asked for some phases ago. */
record SyncPhase(String node, ParameterBuffers.Delivery delivery) implements Phase {
  @Override
  public void run() {
    delivery.await();
  }

  @Override
  public List<PlanStep> steps() {
    String type = "u8[" + delivery.bytes() + "]";
    return List.of(new PlanStep(node, "sync", "parameters", List.of(), type, 0, delivery.bytes()));
  }

  @Override
  public long[] time() {
    long start = System.nanoTime();
    run();
    return new long[] {System.nanoTime() - start};
  }
}
