package dev.ingot.executor.conf;

import dev.ingot.tensor.IngotException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * A job file, with the feed file and the file list that it names.
 *
 * @param threads how many job threads there are
 * @param batchSize the job's, or else the feed's
 * @param data the entries of the file list, all of which exist
 * @param program the graph
 * @param initialModel a checkpoint to start from, which may not exist
 * @param inspected the value whose mean is logged
 * @param servers where the tables are, unless they are in this process
 * @param sources the job file, the feed file and the file list
 * @param decisive the fields that decide what training learns, printed alike in every release
 * @param notices what a user should know, such as that a field has no effect
 */
public record JobFile(
    int threads,
    int batchSize,
    List<Setting<Path>> data,
    FeedSettings feed,
    OnBadLine onBadLine,
    Path program,
    Optional<Setting<Path>> initialModel,
    Optional<Setting<String>> inspected,
    Purpose purpose,
    List<TableBlock> tables,
    Optional<ServersBlock> servers,
    List<Path> sources,
    String decisive,
    List<String> notices) {
  /** The most job threads in one process. */
  public static final int MAX_THREADS = 1024;

  /**
   * The fields that say where files are, or how the work is shared and for how long it goes on. A
   * checkpoint records {@code shuffle} apart.
   */
  private static final Set<String> CIRCUMSTANCES =
      Set.of(
          "thread_num",
          "max_epoch",
          "filelist",
          "init_prog_file",
          "init_model_file",
          "model_path",
          "model_prefix",
          "data_feed_file",
          "workers",
          "worker_timeout",
          "servers",
          "validation_filelist",
          "shuffle");

  /** The fields of a feed that leave its examples as they are. */
  private static final Set<String> FEED_CIRCUMSTANCES = Set.of("thread_num", "pipe_command");

  public JobFile {
    data = List.copyOf(data);
    tables = List.copyOf(tables);
    sources = List.copyOf(sources);
    notices = List.copyOf(notices);
  }

  /** Reads a job file. An error names the file, the line and the column. */
  public static JobFile read(Path file) {
    ConfigBlock job = ConfigBlock.read(file, "Job");
    if (job.has("score") == job.has("train")) {
      throw new IngotException(file + ": a job has either a score block or a train block");
    }
    boolean trains = job.has("train");
    List<String> notices = new ArrayList<>();
    ConfigBlock base = job.block("base_param");
    if (trains) {
      base.require("filelist", "init_prog_file", "model_path", "model_prefix");
    } else {
      base.require("filelist", "init_prog_file");
    }
    Path list = base.existingFile("filelist");
    List<Path> sources = new ArrayList<>(List.of(file, list));
    ConfigBlock feed = job.empty("Feed");
    if (job.has("data_feed_file")) {
      Path feedFile = job.existingFile("data_feed_file");
      sources.add(feedFile);
      feed = ConfigBlock.read(feedFile, "Feed");
    }
    Purpose purpose =
        trains
            ? TrainSettings.read(job.block("train"), base, notices)
            : ScoreSettings.read(job.block("score"));
    boolean batched = !(purpose instanceof ScoreSettings score) || score.batched();
    if (!batched) {
      Stream.of(base, feed)
          .forEach(block -> notices.addAll(block.unused("without batches", "batch_size")));
    }
    return new JobFile(
        threads(base, feed, notices),
        batched ? batchSize(base, feed, notices) : 1,
        FileList.read(list),
        FeedFile.read(feed, base, notices),
        base.get("on_bad_line", OnBadLine.class).value(),
        base.existingFile("init_prog_file"),
        base.optionalPath("init_model_file"),
        base.optionalText("inspect_var_name"),
        purpose,
        trains
            ? job.namedBlocks("table").stream()
                .map(table -> TableBlock.read(table, notices))
                .toList()
            : List.of(),
        trains && job.has("servers")
            ? Optional.of(ServersBlock.read(job.block("servers")))
            : Optional.empty(),
        sources,
        job.canonical(CIRCUMSTANCES) + feed.canonical(FEED_CIRCUMSTANCES),
        // Last, when every field that has an effect has been read.
        withUnused(notices, job, trains ? "in a training job" : "in a scoring job"));
  }

  /** Returns the paths of the data files, in order. */
  public List<Path> dataFiles() {
    return data.stream().map(Setting::value).toList();
  }

  /** Paddle writes a {@code thread_num} of 0 where none was set. */
  private static int threads(ConfigBlock base, ConfigBlock feed, List<String> notices) {
    if (base.has("thread_num")) {
      notices.addAll(feed.unused("as the job sets its own", "thread_num"));
    } else if (feed.get("thread_num", Integer.class).value() != 0) {
      return feed.positive("thread_num", MAX_THREADS);
    }
    return base.positive("thread_num", MAX_THREADS);
  }

  private static int batchSize(ConfigBlock base, ConfigBlock feed, List<String> notices) {
    int feeds = feed.positive("batch_size", Integer.MAX_VALUE);
    int size = base.has("batch_size") ? base.positive("batch_size", Integer.MAX_VALUE) : feeds;
    if (feed.has("batch_size") && feeds != size) {
      notices.add(
          "%s: batch_size has no effect, as the job sets its own, %d"
              .formatted(feed.get("batch_size", Integer.class).place(), size));
    }
    return size;
  }

  private static List<String> withUnused(List<String> notices, ConfigBlock job, String where) {
    return Stream.concat(notices.stream(), job.unused(where).stream()).toList();
  }
}
