package dev.ingot.executor.score;

import dev.ingot.executor.work.Tally;
import dev.ingot.runtime.LoadOptions;
import dev.ingot.tensor.IngotException;
import java.nio.file.Path;
import java.util.List;
import java.util.ServiceLoader;

/** Runs the parts of a scoring job in other processes. {@link ServiceLoader} finds Spark's. */
public interface Cluster {
  /** A connection to a cluster. */
  interface ClusterSession extends AutoCloseable {
    /**
     * Has {@code scorer} score each part with the model in a jar, and returns their tallies in
     * order.
     */
    List<Tally> score(
        Path jar, FileScorer scorer, List<PartFile> parts, FileScorer.Observer observer);

    @Override
    void close();
  }

  /**
   * Connects to a cluster, whose processes are to load models with these options, or with fewer
   * streams.
   */
  ClusterSession connect(String master, LoadOptions options);

  /** Returns the cluster on the class path. */
  static Cluster find() {
    return ServiceLoader.load(Cluster.class, Cluster.class.getClassLoader())
        .findFirst()
        .orElseThrow(
            () -> new IngotException("--spark needs ingot-spark and Spark on the class path"));
  }
}
