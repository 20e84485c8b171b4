package dev.ingot.distribution;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.runtime.dnnl.OneDnnFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** The core archive, unpacked as a user would: elsewhere, and with a link to it on the PATH. */
final class Installation {
  static final String VERSION = System.getProperty("ingot.version");
  static final Path ARCHIVES = Path.of(System.getProperty("ingot.archives"));

  private final Path folder;

  /** How a script ended, and what it printed. */
  record Result(int status, String out, String err) {}

  Installation(Path parent) throws IOException, InterruptedException {
    this(parent, OneDnnFiles.platform());
  }

  Installation(Path parent, String platform) throws IOException, InterruptedException {
    folder = Files.createTempDirectory(parent, "with a space").toRealPath();
    Files.createDirectories(work());
    output(
        """
        cd .. && tar -xzf "$ARCHIVES/%s"
        mkdir links && ln -s "$ROOT/bin/ingot" first && ln -s ../first links/ingot
        """
            .formatted(archive(platform)));
  }

  static String archive(String platform) {
    return "ingot-" + VERSION + "-" + platform + ".tar.gz";
  }

  /** Returns the folder in which scripts run. */
  Path work() {
    return folder.resolve("work");
  }

  Path root() {
    return folder.resolve("ingot-" + VERSION);
  }

  /** Runs a bash script that must succeed, and returns its standard output. */
  String output(String script) throws IOException, InterruptedException {
    Result result = run(script);
    assertThat(result.status()).as("%s%n%s", script, result.err()).isZero();
    return result.out();
  }

  /** Runs a bash script in a folder of its own. It may read ROOT and ARCHIVES. */
  Result run(String script) throws IOException, InterruptedException {
    Path out = folder.resolve("out");
    Path err = folder.resolve("err");
    ProcessBuilder builder =
        new ProcessBuilder("bash", "-ec", script)
            .directory(work().toFile())
            .redirectOutput(out.toFile())
            .redirectError(err.toFile());
    Map<String, String> environment = builder.environment();
    environment.keySet().removeIf(name -> name.matches("INGOT_(?!PLATFORMS).*|SPARK_.*"));
    environment.put("PATH", folder.resolve("links") + ":" + environment.get("PATH"));
    environment.put("JAVA_HOME", System.getProperty("java.home"));
    environment.put("INGOT_JAVA_OPTS", "-XX:TieredStopAtLevel=1");
    environment.put("ROOT", root().toString());
    environment.put("ARCHIVES", ARCHIVES.toString());
    Process process = builder.start();
    if (!process.waitFor(5, TimeUnit.MINUTES)) {
      process.descendants().forEach(ProcessHandle::destroyForcibly);
      process.destroyForcibly();
      throw new AssertionError("did not end: " + script);
    }
    return new Result(process.exitValue(), Files.readString(out), Files.readString(err));
  }
}
