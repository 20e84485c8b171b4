package dev.ingot.benchmarks.trial;

import dev.ingot.tensor.IngotException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** The resident memory of this process, which only Linux reports. */
public final class ResidentMemory {
  private static final Path STATUS = Path.of("/proc/self/status");

  private ResidentMemory() {}

  static boolean isKnown() {
    return Files.isReadable(STATUS);
  }

  public static long bytes() throws IOException {
    return read("VmRSS:");
  }

  public static long peakBytes() throws IOException {
    return read("VmHWM:");
  }

  private static long read(String field) throws IOException {
    if (isKnown()) {
      for (String line : Files.readAllLines(STATUS)) {
        if (line.startsWith(field)) {
          return 1024 * Long.parseLong(line.replaceAll("\\D", ""));
        }
      }
    }
    throw new IngotException("measuring resident memory needs Linux");
  }
}
