package dev.ingot.executor.score;

import java.io.Serializable;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.UUID;

/**
 * A data file, and where its results go. Paths are strings, so that a part can be sent to a
 * cluster.
 *
 * @param name the path of the results within the folder
 */
public record PartFile(String file, String folder, String name) implements Serializable {
  /** Returns the same part for a process with another working directory. */
  public PartFile absolute() {
    return new PartFile(
        input().toAbsolutePath().toString(), Path.of(folder).toAbsolutePath().toString(), name);
  }

  Path input() {
    return Path.of(file);
  }

  Path output() {
    return Path.of(folder, name);
  }

  Path setAside() {
    return Path.of(folder, OutputFolder.SET_ASIDE, name);
  }

  Path receipt() {
    return Path.of(folder, OutputFolder.STATE, OutputFolder.RECEIPTS, name);
  }

  Path scratch() {
    return Path.of(folder, OutputFolder.STATE, OutputFolder.SCRATCH);
  }

  /** Returns where an outdated file of this part waits, to hand on its permissions. */
  Path former(Path file) {
    String within = Path.of(folder).relativize(file).toString();
    UUID flat = UUID.nameUUIDFromBytes(within.getBytes(StandardCharsets.UTF_8));
    return Path.of(folder, OutputFolder.STATE, OutputFolder.FORMER, flat.toString());
  }

  /** Tells whether a file of this part is just as some job has left it. */
  boolean hasWritten(Path file) {
    return Receipt.read(receipt()).filter(receipt -> receipt.covers(file)).isPresent();
  }
}
