package dev.ingot.executor.feed;

import dev.ingot.executor.conf.FeedSettings;
import dev.ingot.executor.conf.Setting;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.tensor.IngotException;
import java.io.IOException;
import java.io.Serializable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * A format of data files, fitted to the inputs of a graph. It is immutable, so all threads share
 * one. Its {@code toString} has all that decides how a file is read.
 *
 * <pre>{@code
 * Feed feed = Feed.of(job.feed(), graph, System.err::println);
 * try (Batches batches = Batches.open(feed, file, 128, OnBadLine.STOP)) {
 *   for (Batch batch = batches.next(); batch != null; batch = batches.next()) {
 *     model.run(batch.tensors());
 *   }
 * }
 * }</pre>
 */
public abstract sealed class Feed implements Serializable permits MultiSlotFeed, CsvFeed, NpyFeed {
  private static final long serialVersionUID = 1L;

  Feed() {}

  /** Makes a feed for all inputs of a graph. */
  public static Feed of(FeedSettings settings, Graph graph, Consumer<String> notices) {
    return of(
        settings,
        graph.inputs().stream().map(Field::of).toList(),
        graph,
        Optional.empty(),
        List.of(),
        notices);
  }

  /**
   * Makes a feed for some inputs of a graph. The settings may speak of the others too.
   *
   * @param kept the columns or slots that batches carry as text
   * @throws IngotException if the settings lack a needed input, or do not suit its type
   */
  public static Feed of(
      FeedSettings settings,
      List<Field> needed,
      Graph graph,
      Optional<LabelInput> label,
      List<Setting<String>> kept,
      Consumer<String> notices) {
    if (needed.isEmpty()) {
      throw new IngotException("graph " + graph.name() + " needs no input, so it has no examples");
    }
    FeedBinding binding =
        new FeedBinding(
            needed, graph.inputs().stream().map(Node::name).toList(), label, kept, notices);
    if (settings instanceof FeedSettings.MultiSlot slots) {
      return new MultiSlotFeed(slots, binding);
    }
    return settings instanceof FeedSettings.Csv csv
        ? new CsvFeed(csv, binding)
        : new NpyFeed((FeedSettings.Arrays) settings, binding);
  }

  /** Returns the files that are read for an entry of the file list. */
  public List<Path> files(Path listed) {
    return List.of(listed);
  }

  /** Returns the size of those files on disk, which their batches' bytes add up to. */
  public final long bytes(Path listed) {
    long total = 0;
    for (Path file : files(listed)) {
      try {
        total += Files.size(file);
      } catch (IOException e) {
        throw IngotException.reading(file, e);
      }
    }
    return total;
  }

  /** Starts to read the {@link #files} of an entry, which the caller closes. */
  abstract ExampleReader open(List<DataFile> files) throws IOException;
}
