package dev.ingot.spark.job;

import dev.ingot.executor.score.Cluster;
import dev.ingot.runtime.LoadOptions;
import dev.ingot.tensor.IngotException;
import java.io.File;
import java.util.Objects;
import java.util.ServiceLoader;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkContext;
import org.apache.spark.SparkEnv;

/** Runs scoring jobs on Spark: in the context that the process has, or else in one of its own. */
public final class SparkCluster implements Cluster {
  private static final String LOOPBACK = "127.0.0.1";
  private static final Pattern ON_THIS_MACHINE =
      Pattern.compile("local.*|spark://(localhost|127\\.0\\.0\\.1):\\d+");

  private static final Pattern ONE_ATTEMPT = Pattern.compile("local(?:\\[(\\d+|\\*)])?");

  /** For {@link ServiceLoader}. */
  public SparkCluster() {}

  @Override
  public ClusterSession connect(String master, LoadOptions options) {
    if (SparkEnv.get() == null) {
      return new SparkScoring(start(master, options.threads()), options, true);
    }
    SparkContext running = SparkContext.getOrCreate();
    if (!withRetries(running.master()).equals(withRetries(master))) {
      throw new IngotException(
          "this process runs Spark on %s, so a job cannot run on %s"
              .formatted(running.master(), master));
    }
    if (options.threads() > running.getConf().getDouble("spark.task.cpus", 1)) {
      throw new IngotException(
          "%d threads for each call need spark.task.cpus=%1$d".formatted(options.threads()));
    }
    return new SparkScoring(running, options, false);
  }

  private static SparkContext start(String master, int threads) {
    try {
      return new SparkContext(
          settings(master, threads).setIfMissing("spark.executor.userClassPathFirst", "true"));
    } catch (Exception e) {
      // Scala throws checked exceptions without declaring them.
      throw new IngotException("Spark cannot start on " + master + ": " + e.getMessage(), e);
    }
  }

  /** What the user has set, as {@code spark-submit} does through system properties, wins. */
  public static SparkConf settings(String master, int threads) {
    SparkConf conf =
        new SparkConf()
            .setMaster(withRetries(master))
            .setIfMissing("spark.app.name", "ingot job")
            .setIfMissing("spark.ui.enabled", "false")
            .setIfMissing("spark.ui.showConsoleProgress", "false");
    if (threads > 1) {
      conf.set("spark.task.cpus", Integer.toString(threads));
    }
    if (ON_THIS_MACHINE.matcher(master).matches()) {
      conf.setIfMissing("spark.driver.host", LOOPBACK)
          .setIfMissing("spark.driver.bindAddress", LOOPBACK);
    }
    // The launcher names Ingot's jars, which another machine lacks.
    String jars = System.getProperty("ingot.spark.classpath");
    if (master.startsWith("local-cluster")) {
      if (System.getenv("SPARK_LOCAL_IP") == null) {
        throw new IngotException(
            "it would listen on every address; set SPARK_LOCAL_IP=" + LOOPBACK);
      }
      conf.setIfMissing("spark.executor.extraClassPath", System.getProperty("java.class.path"));
    } else if (!master.startsWith("local") && jars != null) {
      conf.setIfMissing("spark.jars", jars.replace(File.pathSeparatorChar, ','));
    }
    return conf;
  }

  /** In one process, Spark tries a task once unless the master's name says more. */
  private static String withRetries(String master) {
    Matcher local = ONE_ATTEMPT.matcher(master);
    return local.matches()
        ? "local[%s,%s]"
            .formatted(
                Objects.requireNonNullElse(local.group(1), "1"),
                System.getProperty("spark.task.maxFailures", "4"))
        : master;
  }
}
