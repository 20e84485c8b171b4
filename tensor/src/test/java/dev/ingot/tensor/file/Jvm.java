package dev.ingot.tensor.file;

import java.io.IOException;
import java.nio.file.Path;

/** Starts a second process on the tests' class path. */
public final class Jvm {
  private Jvm() {}

  public static Process start(Class<?> main, String argument) throws IOException {
    return new ProcessBuilder(
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "-XX:TieredStopAtLevel=1",
            "-cp",
            System.getProperty("java.class.path"),
            main.getName(),
            argument)
        .redirectError(ProcessBuilder.Redirect.INHERIT)
        .start();
  }
}
