package dev.ingot.executor.score;

import dev.ingot.executor.conf.JobFile;
import dev.ingot.executor.conf.ScoreSettings;
import dev.ingot.executor.work.JobListener;
import dev.ingot.executor.work.JobOptions;
import dev.ingot.executor.work.Meter;
import dev.ingot.executor.work.Program;
import dev.ingot.executor.work.Summary;
import dev.ingot.executor.work.Workers;
import dev.ingot.runtime.Model;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

/** A scoring job: it finds what is left to do, and has workers or a cluster do it. */
public final class Scoring {
  private static final String PASS = "scoring";

  private final JobFile job;
  private final ScoreSettings settings;
  private final JobOptions options;
  private final JobListener listener;

  private Scoring(JobFile job, ScoreSettings settings, JobOptions options) {
    this.job = job;
    this.settings = settings;
    this.options = options;
    this.listener = options.listener();
  }

  /** Scores each data file that has no current result. */
  public static Summary run(
      JobFile job, ScoreSettings settings, Program program, JobOptions options) {
    return new Scoring(job, settings, options).run(program);
  }

  private Summary run(Program program) {
    Optional<Cluster> cluster = options.sparkMaster().map(master -> Cluster.find());
    ScoringModel model = new ScoringModel(job, settings, program, options);
    FileScorer scorer = model.scorer();
    List<Part> parts = Parts.of(job, settings.folder(), scorer.feed(), listener::notice);
    try (OutputFolder folder = OutputFolder.lock(settings.folder().value())) {
      Map<Part, Tally> tallies = finishedEarlier(parts, scorer);
      int resumed = tallies.size();
      List<Part> open = parts.stream().filter(part -> !tallies.containsKey(part)).toList();
      folder.clear(open, listener::notice);
      folder.noticeOthers(parts, listener::notice);
      Duration elapsed = Duration.ZERO;
      if (!open.isEmpty()) {
        Pass pass =
            cluster.isPresent()
                ? onCluster(cluster.get(), model, open, folder)
                : onThreads(model, open);
        IntStream.range(0, open.size())
            .forEach(i -> tallies.put(open.get(i), pass.tallies().get(i)));
        elapsed = pass.elapsed();
      }
      parts.stream()
          .filter(part -> Tally.NONE.equals(tallies.get(part)))
          .forEach(part -> listener.notice(part.file() + ": has no examples"));
      // Adding in the list's order gives the same mean however the work was shared.
      Tally total = parts.stream().map(tallies::get).reduce(Tally.NONE, Tally::plus);
      return report(total, parts.size(), resumed, elapsed, folder);
    }
  }

  private Map<Part, Tally> finishedEarlier(List<Part> parts, FileScorer scorer) {
    List<Optional<Tally>> found =
        Workers.map(job.threads(), parts, (part, turn) -> scorer.finished(part));
    Map<Part, Tally> tallies = new HashMap<>();
    for (int i = 0; i < parts.size(); i++) {
      Part part = parts.get(i);
      found.get(i).ifPresent(tally -> tallies.put(part, tally));
    }
    return tallies;
  }

  private Pass onThreads(ScoringModel source, List<Part> parts) {
    int workers = Math.min(job.threads(), parts.size());
    FileScorer scorer = source.scorer();
    try (Model model = source.load(workers)) {
      Meter meter = meter(scorer, parts);
      List<Tally> tallies =
          Workers.map(
              workers,
              parts,
              (part, turn) ->
                  scorer.score(
                      model,
                      part,
                      (examples, bytes) -> {
                        turn.check();
                        meter.add(examples, bytes);
                      }));
      return new Pass(tallies, meter.finish());
    }
  }

  private Pass onCluster(
      Cluster cluster, ScoringModel model, List<Part> parts, OutputFolder folder) {
    String master = options.sparkMaster().orElseThrow();
    if (job.threads() > 1) {
      listener.notice("thread_num has no effect on Spark, which runs a task on each of its cores");
    }
    Path jar = model.jar(folder.scratch());
    try (Cluster.Session session =
        cluster.connect(master, model.loadOptions(Math.min(parts.size(), JobFile.MAX_THREADS)))) {
      Meter meter = meter(model.scorer(), parts);
      List<Tally> tallies = session.score(jar, model.scorer(), parts, meter::add);
      return new Pass(tallies, meter.finish());
    }
  }

  private Meter meter(FileScorer scorer, List<Part> parts) {
    long bytes = parts.stream().mapToLong(part -> scorer.feed().bytes(part.input())).sum();
    return new Meter(PASS, bytes, listener);
  }

  private Summary report(
      Tally total, int files, int resumed, Duration elapsed, OutputFolder folder) {
    if (total.setAside() > 0) {
      listener.notice("the lines that were set aside are in " + folder.setAside());
    }
    Optional<Summary.Mean> mean =
        job.inspected()
            .filter(name -> total.examples() > 0)
            .map(name -> new Summary.Mean(name.value(), total.sum() / (double) total.examples()));
    Summary summary =
        new Summary(PASS, total.examples(), total.setAside(), files, resumed, mean, elapsed);
    listener.finished(summary);
    return summary;
  }

  private record Pass(List<Tally> tallies, Duration elapsed) {}
}
