package dev.ingot.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.runtime.lowering.choice.Method;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.function.Consumer;

/** Checks random programs on each instruction set, for random thread counts and caches. */
final class JitCheck {
  private static final int[] THREADS = {1, 1, 2, 2, 3, 3, 7, 64};

  private JitCheck() {}

  /** Checks a family of programs, and that it reaches all of {@code algorithms}. */
  static void check(
      int count, List<Method> methods, List<String> algorithms, Consumer<Script> body) {
    Set<String> reached = new HashSet<>();
    for (long seed : Script.seeds(count)) {
      Random random = new Random(~seed * 0x9e3779b97f4a7c15L);
      List<Machine> machines = new ArrayList<>();
      for (Method method : methods) {
        int threads = THREADS[random.nextInt(THREADS.length)];
        machines.addAll(Machine.each(threads, 4096L << random.nextInt(8), method));
      }
      for (Run run : Script.check(seed, machines, body)) {
        run.steps().forEach(step -> reached.add(step.implementation().replaceAll(":ingot_.*", "")));
      }
    }
    assertThat(reached).containsAll(algorithms);
  }

  static void check(int count, String algorithm, Consumer<Script> body) {
    check(count, List.of(Method.GENERATED), List.of(algorithm), body);
  }
}
