package dev.ingot.executor.feed;

import dev.ingot.tensor.IngotException;
import java.nio.file.Path;
import java.util.List;

/**
 * A line of data that gives no example.
 *
 * @param line its number, from 1; in a {@code .npy} file, that of the example
 * @param text the line itself, or nothing if it is not text or is no longer at hand
 * @param kept its cells that results keep, or none if they cannot be told
 * @param position how many examples of its batch come before it
 */
public record BadLine(
    Path file, long line, String cause, String text, List<String> kept, int position) {
  /** Returns the error that stops a job at this line. */
  public IngotException error() {
    return new IngotException(file + ":" + line + ": " + cause);
  }

  BadLine at(int newPosition) {
    return new BadLine(file, line, cause, text, kept, newPosition);
  }
}
