package dev.ingot.compiler.onnx.proto;

import dev.ingot.ir.type.Names;
import dev.ingot.tensor.IngotException;
import java.io.IOException;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;

/** The folder of a model, which is the only place that its external data may come from. */
final class ModelFolder {
  private final Path model;
  private final Map<Path, MappedFile> files = new HashMap<>();

  ModelFolder(Path model) {
    this.model = model.toAbsolutePath();
  }

  /** Finds the {@code length} bytes that the entries of a tensor's {@code external_data} name. */
  FileSpan locate(Map<String, String> entries, long length) {
    String location = entries.getOrDefault("location", "");
    MappedFile file = open(location);
    long offset = number(entries, "offset", 0);
    long declared = number(entries, "length", length);
    if (declared != length) {
      throw new IngotException(
          "its shape needs %d bytes, but its external data has %d".formatted(length, declared));
    }
    if (offset < 0 || offset > file.size() - length) {
      throw new IngotException(
          "%s has %d bytes, so it lacks %d at offset %d"
              .formatted(location, file.size(), length, offset));
    }
    return new FileSpan(file, offset, length);
  }

  private synchronized MappedFile open(String location) {
    Path relative = relativePath(location);
    Path path = model.resolveSibling(relative);
    try {
      Path real = path.toRealPath();
      // A download cache links a model and its data into one store, which is then the folder.
      if (!real.startsWith(Objects.requireNonNull(model.getParent()).toRealPath())
          && !real.startsWith(Objects.requireNonNull(model.toRealPath().getParent()))) {
        throw outside(location);
      }
      MappedFile file = files.get(real);
      if (file == null) {
        file = MappedFile.open(real);
        files.put(real, file);
      }
      return file;
    } catch (IOException e) {
      throw IngotException.reading(path, e);
    }
  }

  private Path relativePath(String location) {
    try {
      Path path = model.getFileSystem().getPath(location).normalize();
      if (path.getRoot() != null || path.startsWith("..")) {
        throw outside(location);
      }
      return path;
    } catch (InvalidPathException e) {
      throw new IngotException("its external data has no valid location: " + e.getReason(), e);
    }
  }

  private static IngotException outside(String location) {
    return new IngotException(
        "its external data " + Names.quote(location, '"') + " lies outside the model's folder");
  }

  private static long number(Map<String, String> entries, String key, long fallback) {
    String text = entries.get(key);
    try {
      return text == null ? fallback : Long.parseLong(text);
    } catch (NumberFormatException e) {
      throw new IngotException("the " + key + " of its external data is no number: " + text, e);
    }
  }
}
