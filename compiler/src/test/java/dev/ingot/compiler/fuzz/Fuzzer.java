package dev.ingot.compiler.fuzz;

import com.sun.management.OperatingSystemMXBean;
import dev.ingot.compiler.CompileOptions;
import dev.ingot.compiler.Ingot;
import dev.ingot.compiler.fuzz.Attempt.Outcome;
import dev.ingot.compiler.fuzz.Mutant.Kind;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/**
 * Tries mutants, and prints what became of them. Its arguments are a scratch folder, the first
 * seed, the number of mutants, and any folders of further ONNX files. A mutant that shows a fault
 * stays in the scratch folder, and makes the exit status 1.
 */
final class Fuzzer {
  /** Time is the processor's, so that a busy machine fails no mutant. */
  private static final double MAX_SECONDS = 5;

  private static final int RUNS_ONE_IN = Integer.getInteger("ingot.runsOneIn", 50);
  private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
  private static final OperatingSystemMXBean SYSTEM =
      ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class);

  private record Current(Path file, long startNanos) {}

  private final Path scratch;
  private final Corpus corpus;
  private final Thread thread = Thread.currentThread();
  private final Map<Kind, Map<Outcome, Integer>> counts = new EnumMap<>(Kind.class);
  private volatile Current current;
  private int faults;
  private double slowest;
  private double slowestInProcess;
  private long slowestSeed;

  private Fuzzer(Path scratch, Corpus corpus) {
    this.scratch = scratch;
    this.corpus = corpus;
  }

  public static void main(String[] args) throws IOException {
    Path scratch = Files.createDirectories(Path.of(args[0]).toAbsolutePath());
    long first = Long.parseLong(args[1]);
    long count = Long.parseLong(args[2]);
    List<Path> more = Arrays.stream(args).skip(3).map(Path::of).toList();
    Fuzzer fuzzer =
        new Fuzzer(scratch, new Corpus(Files.createDirectories(scratch.resolve("corpus")), more));

    // Starting javac and reading the built-in rules is no mutant's doing.
    Ingot.compile(Path.of("../samples/convnet.ir")).load().close();
    ScheduledExecutorService watchdog = Executors.newSingleThreadScheduledExecutor();
    watchdog.scheduleAtFixedRate(fuzzer::endIfStuck, 1, 1, TimeUnit.SECONDS);
    try {
      for (long seed = first; seed < first + count; seed++) {
        fuzzer.attempt(seed);
      }
    } finally {
      watchdog.shutdownNow();
    }
    fuzzer.report(count);
    System.exit(fuzzer.faults == 0 ? 0 : 1);
  }

  private void attempt(long seed) throws IOException {
    Dice dice = new Dice(seed);
    Mutant mutant = corpus.mutant(dice);
    boolean runs = dice.oneIn(RUNS_ONE_IN);
    CompileOptions options =
        CompileOptions.defaults()
            .withOptimization(!dice.oneIn(10))
            .withTarget(!runs && dice.oneIn(10) ? "cuda" : "cpu");
    Path file = scratch.resolve(seed + "." + mutant.kind().name().toLowerCase(Locale.ROOT));
    Files.write(file, mutant.bytes());
    long processStart = SYSTEM.getProcessCpuTime();
    current = new Current(file, THREADS.getCurrentThreadCpuTime());
    try {
      Outcome outcome = Attempt.of(mutant, file, options, runs);
      counts
          .computeIfAbsent(mutant.kind(), any -> new EnumMap<>(Outcome.class))
          .merge(outcome, 1, Integer::sum);
      double seconds = seconds(current);
      slowestSeed = seconds > slowest ? seed : slowestSeed;
      slowest = Math.max(slowest, seconds);
      slowestInProcess =
          Math.max(slowestInProcess, (SYSTEM.getProcessCpuTime() - processStart) / 1e9);
      if (seconds > MAX_SECONDS) {
        throw new AssertionError("it took " + seconds + " s");
      }
      file.toFile().delete();
    } catch (RuntimeException | Error fault) {
      faults++;
      Throwable origin =
          fault instanceof AssertionError && fault.getCause() != null ? fault.getCause() : fault;
      describe(file + " for " + options.target() + ": " + fault, origin.getStackTrace());
    }
  }

  private double seconds(Current attempt) {
    return (THREADS.getThreadCpuTime(thread.getId()) - attempt.startNanos) / 1e9;
  }

  /** A thread cannot be stopped, so a mutant that does not end ends the run. */
  private void endIfStuck() {
    Current attempt = current;
    if (attempt != null && seconds(attempt) > 3 * MAX_SECONDS) {
      describe(attempt.file + ": it does not end", thread.getStackTrace());
      Runtime.getRuntime().halt(1);
    }
  }

  private static void describe(String fault, StackTraceElement[] stack) {
    System.out.println("FAULT " + fault);
    Arrays.stream(stack)
        .filter(frame -> frame.getClassName().startsWith("dev.ingot"))
        .limit(8)
        .forEach(frame -> System.out.println("    at " + frame));
  }

  private void report(long count) {
    counts.forEach((kind, outcomes) -> System.out.println(kind + " " + outcomes));
    System.out.printf(
        Locale.ROOT,
        "%d mutants, %d faults, a heap of %d MB, %.0f s of processor time%n"
            + "the slowest, seed %d, took %.2f s; with the JVM's other threads, none took over %.2f s%n",
        count,
        faults,
        Runtime.getRuntime().maxMemory() >> 20,
        SYSTEM.getProcessCpuTime() / 1e9,
        slowestSeed,
        slowest,
        slowestInProcess);
  }
}
