package dev.ingot.contracts.surface;

import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaAccess;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import dev.ingot.compiler.Compilation;
import dev.ingot.compiler.CompileOptions;
import dev.ingot.compiler.Ingot;
import dev.ingot.runtime.Model;
import dev.ingot.tensor.Precision;
import java.io.IOException;
import java.lang.reflect.Member;
import java.lang.reflect.Modifier;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.jar.JarFile;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Generated classes face two ways: users call them, and they call the runtime. */
class GeneratedSurfaceTest {
  /** Between them, these graphs' classes have every kind of generated member. */
  private static final List<String> GRAPHS =
      List.of(
          "stored/0.1.0/net.ir",
          "stored/0.1.0/small.ir",
          "stored/0.1.0/clicks.ir",
          "stored/0.1.0/names.ir",
          "src/test/resources/dev/ingot/contracts/manual/churn.ir",
          "src/test/resources/dev/ingot/contracts/manual/decoder.ir");

  @TempDir Path folder;

  @Test
  void todaysClassesKeepTheirMethodsAndUseOnlyWhatIsKept() throws IOException {
    List<String> lines = new ArrayList<>();
    for (String graph : GRAPHS) {
      Compilation compiled =
          Ingot.compile(Path.of(graph), CompileOptions.defaults().withPrecision(Precision.BF16));
      Path jar = folder.resolve(compiled.className() + ".jar");
      compiled.writeJar(jar);
      assertUsesOnlyWhatIsKept(jar);
      try (Model model = compiled.load()) {
        Stream.concat(Stream.of(model.getClass()), Stream.of(model.getClass().getClasses()))
            .flatMap(GeneratedSurfaceTest::surface)
            .forEach(lines::add);
        lines.add(compiled.className() + ": takes " + model.inputs());
      }
    }
    Ledger.named("typed-classes").check(lines.stream(), Ledger.ADDS);
  }

  private static Stream<String> surface(Class<?> type) {
    Stream<String> members =
        Stream.<Member[]>of(
                type.getDeclaredMethods(), type.getConstructors(), type.getDeclaredFields())
            .flatMap(Stream::of)
            .filter(
                member ->
                    Modifier.isPublic(member.getModifiers()) && !JavaSurface.isImplied(member))
            .map(JavaSurface::describe);
    return Stream.concat(JavaSurface.facts(type), members)
        .map(fact -> JavaSurface.shorten(type.getName() + ": " + fact));
  }

  private static void assertUsesOnlyWhatIsKept(Path path) throws IOException {
    try (JarFile jar = new JarFile(path.toAbsolutePath().toFile())) {
      List<JavaAccess<?>> accesses =
          new ClassFileImporter()
              .importJar(jar).stream()
                  .flatMap(type -> type.getAccessesFromSelf().stream())
                  .filter(access -> access.getTargetOwner().getName().startsWith("dev.ingot."))
                  .toList();
      assertThat(accesses).isNotEmpty().allMatch(access -> Audience.of(access) != Audience.INGOT);
    }
  }
}
