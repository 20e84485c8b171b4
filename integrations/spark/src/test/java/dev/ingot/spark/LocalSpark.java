package dev.ingot.spark;

import dev.ingot.spark.job.SparkCluster;
import org.apache.spark.sql.SparkSession;

/** The one Spark of all tests, which ends with their process. */
final class LocalSpark {
  /** A run with {@code local-cluster[2,1,1024]} has two executor processes. */
  static final String MASTER = System.getProperty("ingot.spark.master", "local[2]");

  private LocalSpark() {}

  static SparkSession session() {
    return SparkSession.builder()
        .config(SparkCluster.settings(MASTER, 1))
        .config("spark.plugins", Hiccup.class.getName())
        .getOrCreate();
  }
}
