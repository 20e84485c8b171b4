package dev.ingot.maven;

import dev.ingot.compiler.Compilation;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.file.AtomicFile;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;

/**
 * Keeps the generated sources and resources up to date. For each class, a file under {@code state}
 * has a line for what it was made from, followed by a line for each file that was written.
 *
 * @param version Ingot's, with which all is generated anew
 */
record Generated(Path sources, Path resources, Path state, String version) {
  private static final String STAMP = ".made";

  /** Compiles the models that have changed, and deletes what came of any that are gone. */
  void update(List<ModelBuild> builds, Consumer<String> log, Consumer<String> notices) {
    try {
      Files.createDirectories(state);
      Set<Path> wanted = builds.stream().map(this::stamp).collect(Collectors.toSet());
      try (Stream<Path> all = Files.list(state)) {
        for (Path stamp :
            all.filter(file -> file.toString().endsWith(STAMP) && !wanted.contains(file))
                .toList()) {
          delete(stamp);
        }
      }
      for (ModelBuild build : builds) {
        log.accept(update(build, notices));
      }
    } catch (IOException e) {
      throw IngotException.writing(state, e);
    }
  }

  private String update(ModelBuild build, Consumer<String> notices) throws IOException {
    String origin =
        String.join(" ", version, sources.toString(), resources.toString(), build.fingerprint())
            .replaceAll("\\R", " ");
    List<String> made = read(stamp(build));
    if (!made.isEmpty()
        && made.get(0).equals(origin)
        && made.stream().skip(1).map(Path::of).allMatch(Files::exists)) {
      return build.className() + " is up to date";
    }
    Compilation compiled = build.compile();
    compiled.inspection().notices().forEach(notices);
    delete(stamp(build));
    Path source = sources.resolve(build.className().replace('.', '/') + ".java");
    AtomicFile.write(source, compiled.source());
    List<String> lines = new ArrayList<>(List.of(origin, source.toString()));
    unpackResources(compiled).forEach(file -> lines.add(file.toString()));
    AtomicFile.write(stamp(build), String.join("\n", lines));
    return "Compiled " + build.file() + " to " + build.className();
  }

  /** Takes from the model's jar all that its class reads at run time. */
  private List<Path> unpackResources(Compilation compiled) throws IOException {
    Path jar = state.resolve(compiled.className() + ".jar");
    compiled.writeJar(jar);
    List<Path> written = new ArrayList<>();
    try (ZipFile zip = new ZipFile(jar.toFile())) {
      for (ZipEntry entry : Collections.list(zip.entries())) {
        if (!entry.getName().startsWith("META-INF/") && !entry.getName().endsWith(".class")) {
          Path file = resources.resolve(entry.getName());
          try (InputStream in = zip.getInputStream(entry)) {
            AtomicFile.write(file, in::transferTo);
          }
          written.add(file);
        }
      }
    } finally {
      Files.delete(jar);
    }
    return written;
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
    }
    Files.deleteIfExists(stamp);
  }

  private static List<String> read(Path stamp) throws IOException {
    return Files.exists(stamp) ? Files.readAllLines(stamp) : List.of();
  }
}
