package dev.ingot.tensor;

import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import org.jetbrains.annotations.ApiStatus;

/**
 * Something that Ingot was given cannot be used: a file, a graph, an option or a tensor. The
 * message names the place and the cause, and is meant to be shown to a person as it is.
 */
public class IngotException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  public IngotException(String message) {
    super(message);
  }

  public IngotException(String message, Throwable cause) {
    super(message, cause);
  }

  @Override
  public String getMessage() {
    return String.valueOf(super.getMessage());
  }

  /**
   * Returns the error for a failure to read {@code file}.
   *
   * @hidden
   */
  @ApiStatus.Internal
  public static IngotException reading(Path file, IOException cause) {
    return new IngotException(file + ": cannot be read: " + reason(cause), cause);
  }

  /**
   * Returns the error for a failure to write {@code file}.
   *
   * @hidden
   */
  @ApiStatus.Internal
  public static IngotException writing(Path file, IOException cause) {
    return new IngotException(file + ": cannot be written: " + reason(cause), cause);
  }

  private static String reason(IOException cause) {
    if (cause instanceof NoSuchFileException) {
      return "no such file or folder";
    }
    if (cause instanceof AccessDeniedException) {
      return "permission denied";
    }
    if (cause instanceof FileAlreadyExistsException inTheWay) {
      return "the file " + inTheWay.getFile() + " is in the way";
    }
    if (cause instanceof FileSystemException failure && failure.getReason() != null) {
      return failure.getReason();
    }
    return String.valueOf(cause.getMessage());
  }
}
