package dev.ingot.benchmarks.trial;

import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.LongStream;

/** One engine's part of one round, as a process of its own. It leaves its figures and outputs. */
public final class Trial {
  private final Protocol protocol;
  private final List<Loaded.PreparedCall> sets = new ArrayList<>();
  private final Map<Figure, Double> figures = new EnumMap<>(Figure.class);
  private final double loadMillis;

  private Trial(Engine engine, String model, TrialFolder exchange) throws Exception {
    protocol = Protocol.read(exchange.protocol());
    long start = System.nanoTime();
    Loaded loaded =
        engine == Engine.INGOT ? new IngotModel(model, protocol) : new OrtModel(model, protocol);
    loadMillis = millisSince(start);
    for (int set = 0, count = protocol.inputSets(); set < count; set++) {
      sets.add(loaded.prepare(exchange.readInputs(set)));
    }
  }

  /**
   * Takes the engine, its model (a class or an ONNX file), the folder of the {@link TrialFolder},
   * and when the process was launched, in milliseconds of the epoch.
   */
  public static void main(String[] args) {
    try {
      Engine engine = Engine.valueOf(args[0]);
      TrialFolder exchange = new TrialFolder(Path.of(args[2]));
      Trial trial = new Trial(engine, args[1], exchange);
      trial.measure(Long.parseLong(args[3]));
      exchange.writeFigures(trial.figures);
      for (int set = 0; set < trial.protocol.checkedSets(); set++) {
        exchange.writeOutputs(engine, set, trial.sets.get(set).run());
      }
    } catch (Exception failure) {
      Throwable cause = failure instanceof InvocationTargetException ? failure.getCause() : failure;
      System.err.println(Objects.requireNonNullElse(cause, failure));
      System.exit(1);
    }
  }

  private void measure(long launched) throws Exception {
    switch (protocol.mode()) {
      case LATENCY -> measureLatency();
      case THROUGHPUT -> measureThroughput();
      case STREAM -> measureStream();
      case STREAM_TWICE -> {
        measureStream();
        figures.put(Figure.STREAM_AGAIN, timeStream());
      }
      case COLD_START -> {
        sets.get(0).run();
        figures.put(Figure.FIRST_RESULT, (double) (System.currentTimeMillis() - launched));
        notePeakMemory();
      }
    }
  }

  private void measureLatency() throws Exception {
    // The first call makes the plan, which is no part of the warm-up's time.
    sets.get(0).run();
    time(protocol.seconds() / 2);
    long[] nanos = time(protocol.seconds());
    figures.put(Figure.MEDIAN, (double) nanos[nanos.length / 2] / 1e6);
    figures.put(Figure.P90, (double) nanos[(int) (nanos.length * 0.9)] / 1e6);
  }

  private void measureThroughput() throws Exception {
    ExecutorService callers = Executors.newFixedThreadPool(protocol.threads().callers());
    try {
      // The first round makes the plans, and the second is the warm-up.
      millisPerCall(callers, 0);
      millisPerCall(callers, protocol.seconds() / 2);
      figures.put(Figure.PER_CALL, millisPerCall(callers, protocol.seconds()));
    } finally {
      callers.shutdown();
    }
  }

  private double millisPerCall(ExecutorService callers, double seconds) throws Exception {
    Callable<long[]> caller = () -> time(seconds);
    long start = System.nanoTime();
    long calls = 0;
    for (Future<long[]> times :
        callers.invokeAll(Collections.nCopies(protocol.threads().callers(), caller))) {
      calls += times.get().length;
    }
    return millisSince(start) / (double) calls;
  }

  /** Returns the sorted times of at least one call. */
  private long[] time(double seconds) throws Exception {
    LongStream.Builder nanos = LongStream.builder();
    long start = System.nanoTime();
    do {
      long before = System.nanoTime();
      sets.get(0).run();
      nanos.add(System.nanoTime() - before);
    } while (millisSince(start) < seconds * 1e3);
    return nanos.build().sorted().toArray();
  }

  private double timeStream() throws Exception {
    long start = System.nanoTime();
    for (int set : protocol.calls()) {
      sets.get(set).run();
    }
    return millisSince(start);
  }

  private void measureStream() throws Exception {
    double millis = timeStream();
    figures.put(Figure.STREAM, millis);
    figures.put(Figure.STREAM_AND_LOAD, loadMillis + millis);
    notePeakMemory();
  }

  private void notePeakMemory() throws IOException {
    if (ResidentMemory.isKnown()) {
      figures.put(Figure.PEAK_MEMORY, (double) ResidentMemory.peakBytes() / (1 << 20));
    }
  }

  private static double millisSince(long nanos) {
    return (double) (System.nanoTime() - nanos) / 1e6;
  }
}
