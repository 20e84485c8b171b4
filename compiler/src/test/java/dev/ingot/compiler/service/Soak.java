package dev.ingot.compiler.service;

import dev.ingot.runtime.LoadOptions;
import dev.ingot.runtime.Model;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.random.RandomTensors;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Uses a compiled model as a service does over months, in a JVM of its own. It prints what it
 * measures as {@code name=value} lines, for {@link SoakTest} to judge.
 */
final class Soak {
  private static final int CALLERS = 64;
  private static final int SHAPES = 24;
  private static final LoadOptions OPTIONS = LoadOptions.defaults().withStreams(2).withThreads(2);

  private Soak() {}

  /** Takes the name of a scenario and how many steps it has. */
  public static void main(String[] args) throws Exception {
    int steps = Integer.parseInt(args[1]);
    switch (args[0]) {
      case "calls" -> calls(steps);
      case "races" -> races(steps);
      case "cycles" -> repeat(steps / 10, steps, Soak::cycle);
      // The JIT compiler's code and its freed working memory grow for the first thousand.
      case "settledCycles" -> repeat(steps / 4, steps, Soak::cycle);
      case "shapes" -> {
        try (Model model = load()) {
          repeat(steps / 10, steps, step -> model.run(inputs(step)));
        }
      }
      default -> throw new IllegalArgumentException(args[0]);
    }
  }

  private static void cycle(int step) {
    try (Model model = load()) {
      model.run(inputs(step % SHAPES));
    }
  }

  private static void calls(int count) throws Exception {
    try (Model model = load()) {
      var inputs = IntStream.range(0, SHAPES).mapToObj(shape -> inputs(37 * shape)).toList();
      var expected = inputs.stream().map(model::run).toList();
      AtomicInteger right = new AtomicInteger();
      ExecutorService callers = Executors.newFixedThreadPool(CALLERS);
      repeat(
          1,
          10,
          tenth ->
              all(
                  count / 10,
                  callers,
                  call -> {
                    if (model.run(inputs.get(call % SHAPES)).equals(expected.get(call % SHAPES))) {
                      right.incrementAndGet();
                    }
                  }));
      callers.shutdown();
      System.out.println("right=" + right);
    }
  }

  private static void races(int count) {
    Random random = new Random(0);
    Map<String, Tensor> inputs = inputs(0);
    ExecutorService callers = Executors.newFixedThreadPool(4);
    AtomicInteger refused = new AtomicInteger();
    for (int round = 0; round < count; round++) {
      Model model = load();
      CountDownLatch begun = new CountDownLatch(random.nextInt(6));
      all(
          4,
          callers,
          caller -> {
            if (caller == 0) {
              awaitAndClose(begun, model);
            } else if (callUntilRefused(model, inputs, begun).endsWith("is closed")) {
              refused.incrementAndGet();
            }
          });
    }
    callers.shutdown();
    System.out.println("refused=" + refused);
  }

  private static void awaitAndClose(CountDownLatch begun, Model model) {
    try (model) {
      begun.await();
    } catch (InterruptedException failure) {
      throw new AssertionError(failure);
    }
  }

  private static String callUntilRefused(
      Model model, Map<String, Tensor> inputs, CountDownLatch begun) {
    try {
      while (true) {
        begun.countDown();
        model.run(inputs);
      }
    } catch (IngotException refusal) {
      return refusal.getMessage();
    }
  }

  private static void all(int count, ExecutorService pool, IntConsumer task) {
    IntStream.range(0, count)
        .mapToObj(i -> CompletableFuture.runAsync(() -> task.accept(i), pool))
        .toList()
        .forEach(CompletableFuture::join);
  }

  private static void repeat(int early, int steps, IntConsumer step) throws IOException {
    IntStream.range(0, early).forEach(step);
    measure("early");
    IntStream.range(early, steps).forEach(step);
    measure("late");
  }

  /** ZGC may map a page three times, which only the proportional size counts once. */
  private static void measure(String when) throws IOException {
    for (String line : Files.readAllLines(Path.of("/proc/self/smaps_rollup"))) {
      if (line.startsWith("Pss:")) {
        System.out.println(when + "KiB=" + line.replaceAll("\\D", ""));
      }
    }
    // OpenMP's threads inherit the name of their worker. The JVM's own come and go.
    try (Stream<Path> threads = Files.list(Path.of("/proc/self/task"))) {
      System.out.println(when + "Threads=" + threads.filter(Soak::isIngots).count());
    }
  }

  private static boolean isIngots(Path thread) {
    try {
      return Files.readString(thread.resolve("comm")).startsWith("ingot-");
    } catch (IOException ended) {
      return false;
    }
  }

  /** Each number below 5,000 gives another shape. */
  private static Map<String, Tensor> inputs(int number) {
    int scattered = number * 1237 % 5000;
    long[] shape = {1 + scattered % 2, 3, 4 + scattered / 2 % 50, 4 + scattered / 100};
    return Map.of("x", new RandomTensors(number).next(ElementType.F32, shape));
  }

  private static Model load() {
    try {
      return (Model)
          Class.forName(Service.CLASS).getMethod("load", LoadOptions.class).invoke(null, OPTIONS);
    } catch (ReflectiveOperationException failure) {
      throw new AssertionError(failure);
    }
  }
}
