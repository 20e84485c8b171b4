package dev.ingot.benchmarks.jobs;

import dev.ingot.compiler.CompileOptions;
import dev.ingot.compiler.Ingot;
import dev.ingot.executor.Job;
import dev.ingot.executor.JobListener;
import dev.ingot.executor.JobOptions;
import dev.ingot.executor.conf.JobFile;
import dev.ingot.executor.conf.OnBadLine;
import dev.ingot.executor.feed.Batch;
import dev.ingot.executor.feed.Batches;
import dev.ingot.executor.feed.Feed;
import dev.ingot.executor.work.JobGraph;
import dev.ingot.runtime.LoadOptions;
import dev.ingot.runtime.Model;
import dev.ingot.tensor.Tensor;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Compares the executor with {@link SplitReader} and direct calls, in this process. */
public final class InProcess {
  private static final JobOptions QUIET = JobOptions.defaults().withListener(new JobListener() {});

  private final ClickLogs logs;
  private final Job job;
  private final Feed feed;

  public InProcess(ClickLogs logs) {
    this.logs = logs;
    this.job = Job.parse(logs.job(2), QUIET);
    JobFile file = JobFile.read(logs.job(2));
    JobGraph program = JobGraph.read(file.program(), CompileOptions.defaults(), notice -> {});
    this.feed = Feed.of(file.feed(), program.graph(), notice -> {});
  }

  /**
   * Returns the seconds that the feed takes for all files. This thread only waits for its reader.
   */
  public double timeFeed() {
    long start = System.nanoTime();
    for (Path file : logs.files()) {
      try (Batches batches = open(file)) {
        for (Batch batch = batches.next(); batch != null; batch = batches.next()) {
          Objects.requireNonNull(batch.tensors());
        }
      }
    }
    return (double) (System.nanoTime() - start) / 1e9;
  }

  /** Returns the seconds that {@code String.split} takes for all files. */
  public double timeSplit() throws IOException {
    long start = System.nanoTime();
    for (Path file : logs.files()) {
      new SplitReader().read(file, Objects::requireNonNull);
    }
    return (double) (System.nanoTime() - start) / 1e9;
  }

  /** Runs the job, and counts the lines whose inputs or results are not those of direct calls. */
  public long differingLines() throws IOException {
    job.run();
    AtomicLong differing = new AtomicLong();
    try (Model model = Ingot.compile(logs.model()).load(LoadOptions.defaults().withThreads(1))) {
      for (Path file : logs.files()) {
        try (Batches batches = open(file);
            Stream<String> written = Files.lines(logs.results().resolve(file.getFileName()))) {
          Iterator<String> lines = written.iterator();
          new SplitReader()
              .read(
                  file,
                  inputs -> differing.addAndGet(differing(model, inputs, batches.next(), lines)));
          lines.forEachRemaining(surplus -> differing.incrementAndGet());
        }
      }
    }
    return differing.get();
  }

  private static long differing(
      Model model, Map<String, Tensor> inputs, @Nullable Batch fed, Iterator<String> lines) {
    boolean sameInputs = fed != null && fed.tensors().equals(inputs);
    float[] scores = Objects.requireNonNull(model.run(inputs).get("p")).toFloatArray();
    float[] labels = Objects.requireNonNull(inputs.get("label")).toFloatArray();
    long differing = 0;
    for (int i = 0; i < scores.length; i++) {
      List<Float> read =
          lines.hasNext()
              ? Stream.of(lines.next().split("\t", -1)).map(Float::valueOf).toList()
              : List.of();
      differing += sameInputs && read.equals(List.of(scores[i], labels[i])) ? 0 : 1;
    }
    return differing;
  }

  private Batches open(Path file) {
    return Batches.open(feed, file, ClickLogs.BATCH, OnBadLine.STOP);
  }
}
