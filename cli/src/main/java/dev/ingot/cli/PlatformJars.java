package dev.ingot.cli;

import dev.ingot.runtime.dnnl.OneDnnFiles;
import dev.ingot.tensor.IngotException;
import java.io.File;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Chooses from a class path the jars of native libraries that some platforms need. */
final class PlatformJars {
  /** The supported platforms, by JavaCPP's names. */
  static final List<String> PLATFORMS =
      List.of("linux-x86_64", "linux-arm64", "macosx-x86_64", "macosx-arm64", "windows-x86_64");

  private static final Pattern NATIVE_JAR =
      Pattern.compile("(?:dnnl|opencl|javacpp|jcuda-natives)-[\\d.-]+-([a-z]+-\\w+)\\.jar");

  /** These jars are empty. They only bring the others to a build tool. */
  private static final Pattern AGGREGATE = Pattern.compile("(dnnl|opencl|javacpp)-platform-.*");

  private final List<File> jars;

  /** Takes a class path, in which an entry that ends in {@code *} stands for a folder's jars. */
  PlatformJars(String classpath) {
    jars =
        Stream.of(classpath.split(File.pathSeparator))
            .flatMap(PlatformJars::expand)
            .filter(jar -> !AGGREGATE.matcher(jar.getName()).matches())
            .toList();
  }

  /** Returns the jars for this machine, which may be one for which oneDNN has no build. */
  List<File> forHost() {
    return only(List.of(OneDnnFiles.platform()));
  }

  /**
   * Returns the jars for the platforms of these names, of which {@code all} is one.
   *
   * @throws IngotException if a name is unknown, or the class path lacks that platform's jars
   */
  List<File> forPlatforms(List<String> names) {
    List<String> wanted =
        names.stream()
            .flatMap(name -> name.equals("all") ? PLATFORMS.stream() : Stream.of(known(name)))
            .toList();
    List<String> present =
        jars.stream()
            .filter(jar -> jar.getName().startsWith("dnnl-"))
            .flatMap(jar -> platformOf(jar).stream())
            .toList();
    List<String> missing = wanted.stream().filter(name -> !present.contains(name)).toList();
    if (!missing.isEmpty()) {
      throw new IngotException(
          "this installation has no libraries for %s. Unpack Ingot's archive for each where you unpacked this one"
              .formatted(String.join(", ", missing)));
    }
    return only(wanted);
  }

  private List<File> only(List<String> platforms) {
    return jars.stream()
        .filter(jar -> platformOf(jar).map(platforms::contains).orElse(true))
        .toList();
  }

  private static String known(String name) {
    if (!PLATFORMS.contains(name)) {
      throw new IngotException(
          "--platform %s: expected all, or one of %s"
              .formatted(name, String.join(", ", PLATFORMS)));
    }
    return name;
  }

  private static Optional<String> platformOf(File jar) {
    Matcher name = NATIVE_JAR.matcher(jar.getName());
    return name.matches() ? Optional.of(name.group(1)) : Optional.empty();
  }

  private static Stream<File> expand(String entry) {
    if (!entry.endsWith(File.separator + "*")) {
      return Stream.of(new File(entry));
    }
    File folder = new File(entry.substring(0, entry.length() - 1));
    return Stream.ofNullable(folder.listFiles(file -> file.getName().endsWith(".jar")))
        .flatMap(Stream::of)
        .sorted();
  }
}
