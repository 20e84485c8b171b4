package dev.ingot.compiler.folder;

import dev.ingot.codegen.jar.ModelJar;
import dev.ingot.codegen.source.ModelClass;
import dev.ingot.compiler.Compilation;
import dev.ingot.tensor.AtomicFile;
import dev.ingot.tensor.IngotException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;

/**
 * Keeps the generated sources and resources up to date. For each class, a file under {@code state}
 * has a line for what it was made from, followed by a line for each file that was written.
 *
 * @param classes where the sources are compiled and the resources copied to, if the build tool
 *     leaves stale files there
 * @param version Ingot's, with which all is generated anew
 */
public record GeneratedFiles(
    Path sources, Path resources, Optional<Path> classes, Path state, String version) {
  private static final String STAMP = ".made";
  private static final String SOURCE = ".java";

  /**
   * Compiles the models that have changed, and deletes what came of any that are gone.
   *
   * @return whether any file was written or deleted
   */
  public boolean update(List<ModelBuild> builds, Consumer<String> log, Consumer<String> notices) {
    try {
      Files.createDirectories(state);
      boolean changed = false;
      Set<Path> wanted = builds.stream().map(this::stamp).collect(Collectors.toSet());
      try (Stream<Path> all = Files.list(state)) {
        for (Path stamp :
            all.filter(file -> file.toString().endsWith(STAMP) && !wanted.contains(file))
                .toList()) {
          delete(stamp);
          changed = true;
        }
      }
      for (ModelBuild build : builds) {
        if (isCurrent(build)) {
          log.accept(build.className() + " is up to date");
        } else {
          compile(build, notices);
          log.accept("Compiled " + build.file() + " to " + build.className());
          changed = true;
        }
      }
      return changed;
    } catch (IOException e) {
      throw IngotException.writing(state, e);
    }
  }

  private String origin(ModelBuild build) {
    return String.join(" ", version, sources.toString(), resources.toString(), build.fingerprint())
        .replaceAll("\\R", " ");
  }

  private boolean isCurrent(ModelBuild build) throws IOException {
    List<String> made = read(stamp(build));
    return !made.isEmpty()
        && made.get(0).equals(origin(build))
        && made.stream().skip(1).map(Path::of).allMatch(Files::exists);
  }

  private void compile(ModelBuild build, Consumer<String> notices) throws IOException {
    String origin = origin(build);
    Compilation compiled = build.compile();
    compiled.inspection().notices().forEach(notices);
    Path jar = state.resolve(compiled.className() + ".jar");
    compiled.writeJar(jar);
    try (ZipFile zip = new ZipFile(jar.toFile())) {
      delete(stamp(build));
      unpack(zip, stamp(build), origin);
    } finally {
      Files.delete(jar);
    }
  }

  /** Takes from a model's jar the source of its class, and all that the class reads at run time. */
  private void unpack(ZipFile jar, Path stamp, String origin) throws IOException {
    Map<Path, ZipEntry> files = new TreeMap<>();
    for (ZipEntry entry : Collections.list(jar.entries())) {
      String name = entry.getName();
      if (name.startsWith(ModelJar.NOTES) && name.endsWith(SOURCE)) {
        files.put(notHandWritten(sources.resolve(name.substring(ModelJar.NOTES.length()))), entry);
      } else if (!name.startsWith("META-INF/") && !name.endsWith(".class")) {
        files.put(resources.resolve(name), entry);
      }
    }
    String paths = files.keySet().stream().map(file -> "\n" + file).collect(Collectors.joining());
    // Without its origin, the stamp only tells the next build what a killed one has left.
    AtomicFile.write(stamp, paths);
    for (var file : files.entrySet()) {
      try (InputStream in = jar.getInputStream(file.getValue())) {
        AtomicFile.write(file.getKey(), in::transferTo);
      }
    }
    AtomicFile.write(stamp, origin + paths);
  }

  private static Path notHandWritten(Path source) throws IOException {
    if (Files.exists(source)
        && !Files.readString(source, StandardCharsets.ISO_8859_1).contains(ModelClass.MARK)) {
      throw new IngotException(
          source + ": was not generated, so it stays; give the model another className");
    }
    return source;
  }

  private Path stamp(ModelBuild build) {
    return state.resolve(build.className().replaceAll("[/\\\\:]", "_") + STAMP);
  }

  /** The stamps of a project that was copied name files of the original, which must stay. */
  private void delete(Path stamp) throws IOException {
    for (Path file : read(stamp).stream().skip(1).map(Path::of).toList()) {
      if (file.startsWith(sources) || file.startsWith(resources)) {
        Files.deleteIfExists(file);
      }
      if (classes.isPresent()) {
        deleteBuilt(classes.get(), stamp, file);
      }
    }
    Files.deleteIfExists(stamp);
  }

  /** Deletes what the build tool made of a generated {@code file}. */
  private static void deleteBuilt(Path classes, Path stamp, Path file) throws IOException {
    String name = String.valueOf(stamp.getFileName());
    Path model =
        classes.resolve(name.substring(0, name.length() - STAMP.length()).replace('.', '/'));
    if (file.toString().endsWith(SOURCE)) {
      deleteClasses(model);
    } else {
      Files.deleteIfExists(model.resolveSibling(file.getFileName()));
    }
  }

  /** Deletes a class, whose path is given without an extension, and its nested classes. */
  private static void deleteClasses(Path model) throws IOException {
    Path folder = Objects.requireNonNull(model.getParent());
    if (!Files.isDirectory(folder)) {
      return;
    }
    String own = Pattern.quote(String.valueOf(model.getFileName())) + "(\\$.+)?\\.class";
    try (Stream<Path> files = Files.list(folder)) {
      for (Path file : files.toList()) {
        if (String.valueOf(file.getFileName()).matches(own)) {
          Files.delete(file);
        }
      }
    }
  }

  private static List<String> read(Path stamp) throws IOException {
    return Files.exists(stamp) ? Files.readAllLines(stamp) : List.of();
  }
}
