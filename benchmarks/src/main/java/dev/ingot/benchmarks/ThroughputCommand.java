package dev.ingot.benchmarks;

import dev.ingot.benchmarks.trial.Protocol;
import dev.ingot.tensor.IngotException;
import java.util.List;
import java.util.stream.IntStream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "throughput", description = "Times one model that several threads call at once.")
final class ThroughputCommand extends Comparison {
  @Mixin private SecondsFlag seconds;

  @Option(
      names = "--callers",
      paramLabel = "N",
      description = "How many threads call. By default, 8.")
  private int callers = 8;

  @Override
  Protocol.Mode mode() {
    return Protocol.Mode.THROUGHPUT;
  }

  @Override
  double seconds() {
    return seconds.value();
  }

  /** Each engine tries one thread for a call, all of them, and the powers of two in between. */
  @Override
  List<Protocol.Threads> settings(int threads) {
    if (callers < 1) {
      throw new IngotException("--callers must be at least 1, but is " + callers);
    }
    return IntStream.concat(
            IntStream.iterate(1, each -> each < threads, each -> 2 * each), IntStream.of(threads))
        .mapToObj(each -> new Protocol.Threads(threads, each, callers))
        .toList();
  }
}
