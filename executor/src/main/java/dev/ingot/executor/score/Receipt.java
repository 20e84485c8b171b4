package dev.ingot.executor.score;

import dev.ingot.executor.feed.DataFile;
import dev.ingot.executor.work.Tally;
import dev.ingot.tensor.AtomicFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The proof that a job has written the files of a part, and from what. It holds no time and no
 * path, so equal jobs leave equal folders, and a folder may be moved.
 *
 * @param job the fingerprint of the model and the settings
 * @param inputs the digests of the data
 * @param outputs the digests of the results, and of the lines that were set aside if there are any
 */
record Receipt(String job, String inputs, String outputs, Tally tally) {
  private static final String FORMAT =
      "ingot receipt 1\njob %s\ninputs %s\noutputs %s\nexamples %s\nset_aside %s\nsum %s\n";
  private static final Pattern FIELDS =
      Pattern.compile(FORMAT.replace("outputs %s", "outputs (\\d{1,18}:.+)").replace("%s", "(.+)"));

  /** Reads a receipt. One that is missing, damaged or of another version proves nothing. */
  static Optional<Receipt> read(Path file) {
    try {
      Matcher fields = FIELDS.matcher(Files.readString(file));
      if (!fields.matches()) {
        return Optional.empty();
      }
      Tally tally =
          new Tally(
              Long.parseLong(fields.group(4)),
              Long.parseLong(fields.group(5)),
              Double.parseDouble(fields.group(6)));
      return Optional.of(new Receipt(fields.group(1), fields.group(2), fields.group(3), tally));
    } catch (IOException | NumberFormatException e) {
      return Optional.empty();
    }
  }

  /** Tells whether a file has, to the byte, the results or the lines that were set aside. */
  boolean covers(Path file) {
    return Files.isRegularFile(file)
        && List.of(outputs.split(" ")).contains(DataFile.digest(List.of(file)));
  }

  /** Returns the length that the results had. */
  long resultBytes() {
    return Long.parseLong(outputs.substring(0, outputs.indexOf(':')));
  }

  void write(Path file) {
    AtomicFile.write(
        file,
        FORMAT.formatted(job, inputs, outputs, tally.examples(), tally.setAside(), tally.sum()));
  }
}
