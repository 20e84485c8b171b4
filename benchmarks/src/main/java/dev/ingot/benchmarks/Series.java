package dev.ingot.benchmarks;

import dev.ingot.benchmarks.trial.Engine;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** One figure of both engines, round by round. */
final class Series {
  private final List<Double> ofIngot = new ArrayList<>();
  private final List<Double> ofPeer = new ArrayList<>();

  void add(Engine engine, double value) {
    values(engine).add(value);
  }

  Spread of(Engine engine) {
    return Spread.of(values(engine));
  }

  /** Divides within each round, where both engines met the same machine. Above 1 favours Ingot. */
  Spread ratio() {
    return Spread.of(
        IntStream.range(0, ofIngot.size()).mapToObj(i -> ofPeer.get(i) / ofIngot.get(i)).toList());
  }

  private List<Double> values(Engine engine) {
    return engine == Engine.INGOT ? ofIngot : ofPeer;
  }

  /** The median and the range of some values. */
  record Spread(double median, double least, double most) {
    static Spread of(List<Double> values) {
      double[] sorted = values.stream().mapToDouble(Double::doubleValue).sorted().toArray();
      int last = sorted.length - 1;
      return new Spread((sorted[last / 2] + sorted[(last + 1) / 2]) / 2, sorted[0], sorted[last]);
    }
  }
}
