package dev.ingot.runtime.dnnl;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.ingot.runtime.ChildJvm;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class OpenMpTest {
  /** It needs a JVM of its own, in which nothing else has loaded OpenMP. */
  @Test
  void keepsTheThreadCountThroughGarbageCollection() throws Exception {
    assumeTrue(Host.isa().isPresent(), "no routines are generated for this system");
    String printed = ChildJvm.run(List.of(), Map.of(), CollectsBeforeFirstPlan.class);
    assertThat(printed).contains("a team of 37.");
  }

  static final class CollectsBeforeFirstPlan {
    private CollectsBeforeFirstPlan() {}

    public static void main(String[] args) throws InterruptedException {
      OpenMp.useThreads(37);
      System.gc();
      // JNA cleans up on a thread of its own.
      Thread.sleep(100);
      System.out.println("a team of " + ThreadPool.size() + ".");
    }
  }
}
