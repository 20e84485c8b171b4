package dev.ingot.compiler.onnx.model;

import dev.ingot.ir.type.Names;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.UnsupportedException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.function.Supplier;

/** Puts the place of a failure in front of its cause, and keeps its kind. */
public final class ErrorLocation {
  /** Work that reads a file. */
  @FunctionalInterface
  public interface Reading<T> {
    T get() throws IOException;
  }

  private ErrorLocation() {}

  /** Names a part of a model, as in {@code node "/head/Conv"}. */
  public static String of(String kind, String name) {
    return kind + " " + Names.quote(name, '"');
  }

  public static <T> T within(String place, Supplier<T> work) {
    try {
      return work.get();
    } catch (IngotException e) {
      throw locate(place, e);
    }
  }

  public static <T> T reading(Path file, Reading<T> work) {
    try {
      return work.get();
    } catch (IOException e) {
      throw IngotException.reading(file, e);
    } catch (IngotException e) {
      throw locate(file.toString(), e);
    }
  }

  private static IngotException locate(String place, IngotException cause) {
    String message = place + ": " + cause.getMessage();
    return cause instanceof UnsupportedException
        ? new UnsupportedException(message)
        : new IngotException(message, cause);
  }
}
