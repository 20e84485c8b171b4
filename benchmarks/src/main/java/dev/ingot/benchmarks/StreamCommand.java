package dev.ingot.benchmarks;

import dev.ingot.benchmarks.trial.Protocol;
import dev.ingot.tensor.IngotException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "stream", description = "Times a series of calls of random sizes, with no warm-up.")
final class StreamCommand extends Comparison {
  @Option(
      names = "--vary",
      paramLabel = "NAME=LOW..HIGH[:STEP]",
      required = true,
      description = "Draws a symbolic size anew for each call, as in seq=4..256.")
  private Map<String, String> ranges = new LinkedHashMap<>();

  @Option(names = "--calls", paramLabel = "N", description = "How many calls. By default, 1000.")
  private int count = 1000;

  @Option(names = "--again", description = "Then times the same calls again, when no size is new.")
  private boolean again;

  @Override
  Protocol.Mode mode() {
    return again ? Protocol.Mode.STREAM_TWICE : Protocol.Mode.STREAM;
  }

  @Override
  List<Map<String, Long>> calls() {
    if (count < 1) {
      throw new IngotException("--calls must be at least 1, but is " + count);
    }
    Random random = new Random(0);
    List<Map<String, Long>> calls = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      calls.add(new HashMap<>());
    }
    ranges.forEach(
        (symbol, text) -> {
          SizeSweep range = SizeSweep.parse(symbol, text);
          calls.forEach(sizes -> sizes.put(symbol, range.draw(random)));
        });
    return calls;
  }

  /** Every {@code step}th size from {@code low} up to and including {@code high}. */
  private record SizeSweep(int low, int high, int step) {
    private static final Pattern FORM =
        Pattern.compile("(\\d{1,9})\\.\\.(\\d{1,9})(?::([1-9]\\d{0,8}))?");

    static SizeSweep parse(String symbol, String text) {
      Matcher parts = FORM.matcher(text);
      if (parts.matches()) {
        int step = parts.group(3) == null ? 1 : Integer.parseInt(parts.group(3));
        SizeSweep range =
            new SizeSweep(Integer.parseInt(parts.group(1)), Integer.parseInt(parts.group(2)), step);
        if (range.low <= range.high) {
          return range;
        }
      }
      throw new IngotException(
          "--vary %s=%s: expected a rising range, such as 4..256 or 64..640:32"
              .formatted(symbol, text));
    }

    long draw(Random random) {
      return low + (long) step * random.nextInt((high - low) / step + 1);
    }
  }
}
