package dev.ingot.compiler.service;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ingot.compiler.Compilation;
import dev.ingot.compiler.Ingot;
import dev.ingot.runtime.LoadOptions;
import dev.ingot.runtime.Model;
import java.io.BufferedOutputStream;
import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DeploymentTest {
  @TempDir static Path folder;
  private static Path jar;
  private static String expected;

  @BeforeAll
  static void compile() {
    Compilation compilation = Service.compile();
    jar = folder.resolve("net.jar");
    compilation.writeJar(jar);
    try (Model model = compilation.load()) {
      expected = Container.Application.describe(model);
    }
  }

  /** The JVM lacks the flight recorder too, and nothing may be printed but the results. */
  @Test
  void runsFromAFatJarAndFromASecondClassLoaderOnATrimmedJre() throws Exception {
    String plain = classPath(Service.runtime());
    String printed =
        Service.run(
            List.of("--limit-modules=java.base,java.logging,jdk.unsupported"),
            List.of(),
            Container.class,
            fatJar().toString(),
            plain);
    assertThat(
            printed
                .lines()
                .filter(
                    line -> !line.startsWith("WARNING: ") || !printed.contains("sun.misc.Unsafe")))
        .containsExactly(expected, expected);
  }

  @Test
  void refusesWeightsOfWhichABitHasChanged() throws IOException {
    byte[] bytes = Files.readAllBytes(jar);
    bytes[new String(bytes, StandardCharsets.ISO_8859_1).indexOf("INGOTWTS") + 1000] ^= 0x40;
    try (Model model =
        Ingot.load(Files.write(folder.resolve("damaged.jar"), bytes), LoadOptions.defaults())) {
      assertThatThrownBy(() -> Container.Application.describe(model))
          .hasMessageContaining("Net.weights of a.b.Net: is damaged");
    }
  }

  @Test
  void runsWithoutOneDnnsJarForTheSystem() throws Exception {
    List<Path> portable =
        Service.runtime().stream()
            .filter(entry -> !entry.toString().matches(".*-(linux|macosx|windows)-.*jar"))
            .toList();
    assertThat(Service.run(List.of(), List.of(), Container.class, classPath(portable)))
        .isEqualToIgnoringNewLines(expected);
  }

  @Test
  void tellsThatNativeCodeCannotBeUnpacked() throws Exception {
    List<String> noFolder = List.of("-Djna.tmpdir=" + jar);
    assertThat(Service.run(noFolder, List.of(), Container.class, classPath(Service.runtime())))
        .contains("JNA's native library cannot be loaded: there is no writable folder");
  }

  private static String classPath(List<Path> runtime) {
    return Stream.concat(runtime.stream(), Stream.of(jar))
        .map(Path::toString)
        .collect(Collectors.joining(File.pathSeparator));
  }

  /** Merges everything into compressed entries, as Maven's shade plugin does. */
  private static Path fatJar() throws IOException {
    Path fat = folder.resolve("my service.jar");
    Set<String> names = new HashSet<>();
    try (var out = new ZipOutputStream(new BufferedOutputStream(Files.newOutputStream(fat)))) {
      out.setLevel(0);
      for (String entry : classPath(Service.runtime()).split(File.pathSeparator)) {
        Path part = Path.of(entry);
        try (var zip = Files.isDirectory(part) ? null : FileSystems.newFileSystem(part)) {
          Path root = zip == null ? part : zip.getPath("/");
          try (Stream<Path> files = Files.walk(root)) {
            for (Path file : files.filter(Files::isRegularFile).toList()) {
              String name = root.relativize(file).toString();
              if (!name.equals("META-INF/MANIFEST.MF") && names.add(name)) {
                out.putNextEntry(new ZipEntry(name));
                Files.copy(file, out);
              }
            }
          }
        }
      }
    }
    return fat;
  }
}
