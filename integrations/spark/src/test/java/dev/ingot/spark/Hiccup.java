package dev.ingot.spark;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.nio.file.Path;
import org.apache.spark.TaskContext;
import org.apache.spark.api.plugin.DriverPlugin;
import org.apache.spark.api.plugin.ExecutorPlugin;
import org.apache.spark.api.plugin.SparkPlugin;

/** A plugin of the tests' Spark that takes a file away for one attempt of a task. */
public final class Hiccup implements SparkPlugin {
  private static volatile Path file;

  static void hideFromFirstAttempt(Path data) {
    file = data;
  }

  /** Tells whether a second attempt has got the file back. */
  static boolean isOver() {
    return file == null;
  }

  @Override
  public DriverPlugin driverPlugin() {
    return null;
  }

  @Override
  public ExecutorPlugin executorPlugin() {
    return new ExecutorPlugin() {
      @Override
      public void onTaskStart() {
        if (file == null) {
          return;
        }
        File hidden = new File(file + ".hidden");
        if (TaskContext.get().attemptNumber() == 0) {
          assertThat(file.toFile().renameTo(hidden)).isTrue();
        } else if (hidden.renameTo(file.toFile())) {
          file = null;
        }
      }
    };
  }
}
