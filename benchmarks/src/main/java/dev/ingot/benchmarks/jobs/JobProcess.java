package dev.ingot.benchmarks.jobs;

import dev.ingot.benchmarks.trial.ResidentMemory;
import dev.ingot.tensor.IngotException;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.apache.commons.io.file.PathUtils;

/**
 * What a run of {@code ingot job} took, in a new JVM that {@code taskset} holds to some cores.
 *
 * @param seconds from the start of the process to its end
 * @param rate the lines a second that the job reports, which leaves out starting and compiling
 * @param megabytes the peak of its resident memory
 */
public record JobProcess(double seconds, double rate, double megabytes) {
  private static final Pattern RATE = Pattern.compile("100%, [\\d,]+ examples, ([\\d,]+)/s");
  private static final Pattern PEAK = Pattern.compile("peak bytes: (\\d+)");

  /** Scores the logs afresh, with a worker on each of the first {@code cores}. */
  public static JobProcess run(ClickLogs logs, int cores) throws IOException, InterruptedException {
    if (Files.exists(logs.results())) {
      PathUtils.deleteDirectory(logs.results());
    }
    List<String> command =
        List.of(
            "taskset",
            "--cpu-list",
            "0-" + (cores - 1),
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "-XX:+UseSerialGC",
            "-XX:MaxRAMPercentage=60",
            "-cp",
            System.getProperty("java.class.path"),
            JobProcess.class.getName(),
            logs.job(cores).toString());
    long start = System.nanoTime();
    Process job = new ProcessBuilder(command).redirectErrorStream(true).start();
    try {
      String printed = new String(job.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
      if (job.waitFor() != 0) {
        throw new IngotException("the job failed: " + printed.strip());
      }
      double seconds = (double) (System.nanoTime() - start) / 1e9;
      return new JobProcess(seconds, find(RATE, printed), find(PEAK, printed) / (1 << 20));
    } finally {
      job.destroy();
    }
  }

  /** Runs the command, and then prints the peak memory of this process. */
  public static void main(String[] args) throws IOException {
    PrintWriter out = new PrintWriter(System.out, true, StandardCharsets.UTF_8);
    int status = dev.ingot.cli.Main.run(out, out, "job", args[0]);
    out.println("peak bytes: " + ResidentMemory.peakBytes());
    System.exit(status);
  }

  private static double find(Pattern figure, String printed) {
    MatchResult last =
        figure.matcher(printed).results().reduce((first, later) -> later).orElseThrow();
    return Double.parseDouble(last.group(1).replace(",", ""));
  }
}
