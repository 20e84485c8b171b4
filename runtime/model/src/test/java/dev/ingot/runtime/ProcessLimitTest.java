package dev.ingot.runtime;

import static dev.ingot.tensor.ElementType.I8;
import static dev.ingot.tensor.ElementType.U8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.jna.NativeLibrary;
import dev.ingot.runtime.dnnl.HostMachine;
import dev.ingot.runtime.shape.WindowGeometry;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.random.RandomTensors;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Semaphore;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** Models under {@code ulimit -u}, which a child JVM sets for itself. */
@EnabledOnOs(OS.LINUX)
class ProcessLimitTest {
  private static final int RLIMIT_NPROC = 6;
  private static final int ROOM = 60;

  /** The limit does not bind root, who therefore becomes a user that can still reach all files. */
  private static final List<String> AS_USER =
      System.getProperty("user.name").equals("root")
          ? List.of(
              "setpriv",
              "--reuid=54321",
              "--inh-caps=+dac_override",
              "--ambient-caps=+dac_override")
          : List.of();

  private static final Map<String, Tensor> INPUTS =
      Map.of(
          "x",
          new RandomTensors(1).next(U8, 1, 17, 10),
          "w",
          new RandomTensors(2).next(I8, 3, 17, 3),
          "xZero",
          Tensor.zeros(U8),
          "wZero",
          Tensor.zeros(I8));

  @Test
  void loadingTooManyThreadsThrowsAndLeavesRoomForFewer() throws Exception {
    assertThat(ChildJvm.run(AS_USER, Map.of(), Loads.class))
        .containsPattern("large pool: the thread pool needs room .*ulimit -u")
        .contains("small pool: done")
        .containsPattern("no room: cannot start the thread .*ulimit -u");
  }

  @Test
  void callThrowsWhileTheApplicationHoldsAllThreads() throws Exception {
    assertThat(ChildJvm.run(AS_USER, Map.of(), Calls.class))
        .containsPattern("exhausted: the thread pool needs room .*ulimit -u")
        .contains("relieved: done");
  }

  static final class Loads {
    private Loads() {}

    public static void main(String[] args) {
      loadAndRun(1);
      leaveRoom();
      report("large pool", () -> loadAndRun(1000));
      report("small pool", () -> loadAndRun(4));
      limit(1);
      report("no room", () -> loadAndRun(1));
    }

    private static void loadAndRun(int threads) {
      try (Model model = load(threads)) {
        model.run(INPUTS);
      }
    }
  }

  static final class Calls {
    private Calls() {}

    public static void main(String[] args) throws InterruptedException {
      System.setProperty(HostMachine.JIT_PROPERTY, "false");
      try (Model model = load(8)) {
        model.run(INPUTS);
        leaveRoom();
        Semaphore end = new Semaphore(0);
        List<Thread> hoard = new ArrayList<>();
        for (boolean more = true; more; ) {
          hoard.add(new Thread(end::acquireUninterruptibly));
          more = starts(hoard.get(hoard.size() - 1));
        }
        // Whatever else the user runs must not make room by ending.
        limit(1);
        report("exhausted", () -> model.run(INPUTS));
        end.release(hoard.size());
        for (Thread thread : hoard) {
          thread.join();
        }
        leaveRoom();
        report("relieved", () -> model.run(INPUTS));
      }
    }
  }

  /**
   * Loads a convolution so small that oneDNN runs it on a part of the thread pool that packs for
   * it.
   */
  private static Model load(int threads) {
    List<TensorSpec> specs =
        Stream.of("x", "w", "xZero", "wZero")
            .map(
                name ->
                    new TensorSpec(
                        name,
                        INPUTS.get(name).elementType(),
                        Arrays.stream(INPUTS.get(name).shape()).mapToObj(Axis::fixed).toList()))
            .toList();
    return new ModelLoader(null, ModelLoader.weights(List.of()))
        .load(
            Model.VERSION,
            specs,
            1,
            LoadOptions.defaults().withThreads(threads),
            k ->
                k.output(
                    k.convInteger(
                            k.input(0),
                            k.input(1),
                            k.input(2),
                            k.input(3),
                            WindowGeometry.of(1).pads(1, 1),
                            1)
                        .as("y")));
  }

  private static void report(String name, Runnable action) {
    try {
      action.run();
      System.out.println(name + ": done");
    } catch (IngotException refusal) {
      System.out.println(name + ": " + refusal.getMessage());
    }
  }

  /** Sets the limit a little above what the user has now, which it finds by trying. */
  private static void leaveRoom() {
    long processes = 0;
    do {
      processes += ROOM;
      limit(processes);
    } while (!starts(new Thread(() -> {})));
    limit(processes + ROOM);
  }

  private static boolean starts(Thread thread) {
    try {
      thread.setDaemon(true);
      thread.start();
      return true;
    } catch (OutOfMemoryError refused) {
      return false;
    }
  }

  private static void limit(long processes) {
    long[] softAndHard = new long[2];
    Object[] arguments = {RLIMIT_NPROC, softAndHard};
    NativeLibrary.getProcess().getFunction("getrlimit").invokeInt(arguments);
    softAndHard[0] = processes;
    assertThat(NativeLibrary.getProcess().getFunction("setrlimit").invokeInt(arguments)).isZero();
  }
}
