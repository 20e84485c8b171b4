package dev.ingot.executor.score;

import dev.ingot.executor.conf.JobFile;
import dev.ingot.executor.conf.ScoreSettings;
import dev.ingot.executor.conf.Setting;
import dev.ingot.executor.work.JobContext;
import dev.ingot.executor.work.JobGraph;
import dev.ingot.executor.work.JobThreads;
import dev.ingot.executor.work.PassResult;
import dev.ingot.executor.work.ProgressMeter;
import dev.ingot.executor.work.Reporter;
import dev.ingot.executor.work.Tally;
import dev.ingot.runtime.Model;
import dev.ingot.runtime.table.TableStore;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

/** A scoring job: it finds what is left to do, and has threads or a cluster do it. */
public final class ScoringJob {
  private static final String PASS = "scoring";

  private final JobFile job;
  private final ScoreSettings settings;
  private final JobContext context;
  private final Optional<String> spark;
  private final Reporter reporter;

  private ScoringJob(
      JobFile job, ScoreSettings settings, JobContext context, Optional<String> spark) {
    this.spark = spark;
    this.job = job;
    this.settings = settings;
    this.context = context;
    this.reporter = context.reporter();
  }

  /** Scores each data file that has no current result, on Spark if there is a master. */
  public static void run(
      JobFile job,
      ScoreSettings settings,
      JobGraph program,
      JobContext context,
      Optional<String> spark) {
    if (program.checkpoint().isEmpty() || program.graph().tables().isEmpty()) {
      new ScoringJob(job, settings, context, spark).run(program);
      return;
    }
    try (TableStore rows = TableStore.embedded()) {
      program.checkpoint().get().loadTables(rows, program.graph());
      // Spark's executors get the rows in the jar.
      JobContext withRows =
          spark.isPresent()
              ? context.with(context.compile().withTables(rows), context.load())
              : context.with(context.compile(), context.load().withTables(rows));
      new ScoringJob(job, settings, withRows, spark).run(program);
    }
  }

  private void run(JobGraph loaded) {
    JobGraph program =
        loaded
            .checkpoint()
            .map(saved -> loaded.with(saved.withPrediction(loaded.graph())))
            .orElse(loaded);
    Optional<Cluster> cluster = spark.map(master -> Cluster.find());
    ScoringModel model = new ScoringModel(job, settings, program, context);
    FileScorer scorer = model.scorer();
    List<PartFile> parts = PartNames.of(job, settings.folder(), scorer.feed(), reporter::notice);
    try (OutputFolder folder = OutputFolder.lock(settings.folder().value())) {
      Map<PartFile, Tally> tallies = finishedEarlier(parts, scorer);
      int resumed = tallies.size();
      List<PartFile> open = parts.stream().filter(part -> !tallies.containsKey(part)).toList();
      folder.clear(open, context.overwrite(), reporter::notice);
      folder.noticeOthers(parts, reporter::notice);
      Duration elapsed = Duration.ZERO;
      if (!open.isEmpty()) {
        ScoredFiles pass =
            cluster.isPresent()
                ? onCluster(cluster.get(), model, open, folder)
                : onThreads(model, open);
        IntStream.range(0, open.size())
            .forEach(i -> tallies.put(open.get(i), pass.tallies().get(i)));
        elapsed = pass.elapsed();
      }
      folder.dropFormer();
      parts.stream()
          .filter(part -> Tally.NONE.equals(tallies.get(part)))
          .forEach(part -> reporter.notice(part.file() + ": has no examples"));
      // Adding in the list's order gives the same mean however the work was shared.
      Tally total = parts.stream().map(tallies::get).reduce(Tally.NONE, Tally::plus);
      if (total.setAside() > 0) {
        reporter.notice("the lines that were set aside are in " + folder.setAside());
      }
      reporter.finished(
          new PassResult(
              PASS,
              total,
              parts.size(),
              resumed,
              job.inspected().map(Setting::value),
              elapsed,
              Optional.empty()));
    }
  }

  private Map<PartFile, Tally> finishedEarlier(List<PartFile> parts, FileScorer scorer) {
    List<Optional<Tally>> found =
        JobThreads.map(job.threads(), parts, (part, cancellation) -> scorer.finished(part));
    Map<PartFile, Tally> tallies = new HashMap<>();
    for (int i = 0; i < parts.size(); i++) {
      PartFile part = parts.get(i);
      found.get(i).ifPresent(tally -> tallies.put(part, tally));
    }
    return tallies;
  }

  private ScoredFiles onThreads(ScoringModel source, List<PartFile> parts) {
    int threads = Math.min(job.threads(), parts.size());
    FileScorer scorer = source.scorer();
    try (Model model = source.load(threads)) {
      ProgressMeter meter = meter(scorer, parts);
      List<Tally> tallies =
          JobThreads.map(
              threads,
              parts,
              (part, cancellation) ->
                  scorer.score(
                      model,
                      part,
                      (examples, bytes) -> {
                        cancellation.check();
                        meter.add(examples, bytes);
                      }));
      return new ScoredFiles(tallies, meter.finish());
    }
  }

  private ScoredFiles onCluster(
      Cluster cluster, ScoringModel model, List<PartFile> parts, OutputFolder folder) {
    String master = spark.orElseThrow();
    if (job.threads() > 1) {
      reporter.notice("thread_num has no effect on Spark, which runs a task on each of its cores");
    }
    Path jar = model.jar(folder.scratch());
    try (Cluster.ClusterSession session =
        cluster.connect(master, model.loadOptions(Math.min(parts.size(), JobFile.MAX_THREADS)))) {
      ProgressMeter meter = meter(model.scorer(), parts);
      List<Tally> tallies = session.score(jar, model.scorer(), parts, meter::add);
      return new ScoredFiles(tallies, meter.finish());
    }
  }

  private ProgressMeter meter(FileScorer scorer, List<PartFile> parts) {
    long bytes = parts.stream().mapToLong(part -> scorer.feed().bytes(part.input())).sum();
    return new ProgressMeter(PASS, bytes, reporter);
  }

  private record ScoredFiles(List<Tally> tallies, Duration elapsed) {}
}
