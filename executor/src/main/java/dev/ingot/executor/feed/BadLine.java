package dev.ingot.executor.feed;

import dev.ingot.tensor.IngotException;
import java.nio.file.Path;

/**
 * A line of data that gives no example.
 *
 * @param line its number, from 1; in a {@code .npy} file, that of the example
 * @param text the line itself, or nothing if it is not text or is no longer at hand
 * @param position how many examples of its batch come before it
 */
public record BadLine(long line, String cause, String text, int position) {
  /** Returns the error that stops a job at this line of {@code file}. */
  public IngotException error(Path file) {
    return new IngotException(file + ":" + line + ": " + cause);
  }
}
