package dev.ingot.benchmarks;

import dev.ingot.benchmarks.Series.Spread;
import dev.ingot.benchmarks.jobs.ClickLogs;
import dev.ingot.benchmarks.jobs.InProcess;
import dev.ingot.benchmarks.jobs.JobProcess;
import dev.ingot.tensor.IngotException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.apache.commons.io.file.PathUtils;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(name = "jobs", description = "Measures a scoring job over made-up MultiSlot lines.")
final class JobsCommand implements Callable<Integer> {
  private static final int MORE_DATA = 10;

  @Spec private CommandSpec spec;

  @Parameters(
      paramLabel = "MEASURE",
      description = "results, parsing, cores or memory. By default, all.")
  private List<String> measures = List.of("results", "parsing", "cores", "memory");

  @Option(names = "--lines", paramLabel = "N", description = "By default, a million.")
  private int lines = 1_000_000;

  @Option(names = "--rounds", paramLabel = "N", description = "By default, 3.")
  private int rounds = 3;

  @Override
  public Integer call() throws IOException, InterruptedException {
    if (lines < 1 || lines > Integer.MAX_VALUE / MORE_DATA || rounds < 1) {
      throw new IngotException(
          "--lines is from 1 to " + Integer.MAX_VALUE / MORE_DATA + ", and --rounds at least 1");
    }
    Path folder = Files.createTempDirectory("ingot-jobs");
    try {
      ClickLogs logs = new ClickLogs(folder.resolve("once"), lines);
      long differing = 0;
      for (String measure : measures) {
        switch (measure) {
          case "results" -> differing += results(logs);
          case "parsing" -> parsing(logs);
          case "cores" -> cores(logs);
          case "memory" -> memory(logs, new ClickLogs(folder.resolve("more"), MORE_DATA * lines));
          default ->
              throw new IngotException(
                  "a measure is results, parsing, cores or memory, but not " + measure);
        }
      }
      return differing == 0 ? Main.SUCCESS : Main.MISMATCH;
    } finally {
      PathUtils.deleteDirectory(folder);
    }
  }

  private long results(ClickLogs logs) throws IOException {
    long differing = new InProcess(logs).differingLines();
    print("results: %d of %d lines differ from direct calls", differing, lines);
    return differing;
  }

  /** The first round is the warm-up. */
  private void parsing(ClickLogs logs) throws IOException {
    InProcess readers = new InProcess(logs);
    List<Double> feed = new ArrayList<>();
    List<Double> split = new ArrayList<>();
    for (int round = 0; round <= rounds; round++) {
      feed.add(lines / readers.timeFeed());
      split.add(lines / readers.timeSplit());
    }
    compare(
        "parsing, lines/s",
        "String.split",
        split.subList(1, rounds + 1),
        "the feed",
        feed.subList(1, rounds + 1));
  }

  private void cores(ClickLogs logs) throws IOException, InterruptedException {
    List<JobProcess> one = new ArrayList<>();
    List<JobProcess> two = new ArrayList<>();
    for (int round = 0; round < rounds; round++) {
      one.add(JobProcess.run(logs, 1));
      two.add(JobProcess.run(logs, 2));
    }
    compare(
        "scoring, lines/s",
        "one core",
        each(one, JobProcess::rate),
        "two cores",
        each(two, JobProcess::rate));
    Function<JobProcess, Double> whole = run -> lines / run.seconds();
    compare("whole process, lines/s", "one core", each(one, whole), "two cores", each(two, whole));
  }

  private void memory(ClickLogs once, ClickLogs more) throws IOException, InterruptedException {
    List<Double> small = new ArrayList<>();
    List<Double> large = new ArrayList<>();
    for (int round = 0; round < rounds; round++) {
      small.add(JobProcess.run(once, 2).megabytes());
      large.add(JobProcess.run(more, 2).megabytes());
    }
    compare("peak memory, MB", "the data", small, "ten times the data", large);
  }

  private void compare(
      String title, String base, List<Double> bases, String other, List<Double> others) {
    Spread ratio =
        Spread.of(IntStream.range(0, rounds).mapToObj(i -> others.get(i) / bases.get(i)).toList());
    print(
        "%s: %s %,.0f, %s %,.0f, ratio %.2f (%.2f to %.2f)",
        title,
        base,
        Spread.of(bases).median(),
        other,
        Spread.of(others).median(),
        ratio.median(),
        ratio.least(),
        ratio.most());
  }

  private static List<Double> each(List<JobProcess> runs, Function<JobProcess, Double> figure) {
    return runs.stream().map(figure).toList();
  }

  @SuppressWarnings("AnnotateFormatMethod") // The annotation would be a dependency.
  private void print(String format, Object... values) {
    spec.commandLine().getOut().println(String.format(Locale.ROOT, format, values));
  }
}
