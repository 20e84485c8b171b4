package dev.ingot.contracts.surface;

import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaAccess;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaMember;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import dev.ingot.contracts.Product;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Holds the product to the ledgers in {@code build/contracts/surface}. */
class SurfaceTest {
  private static final boolean ADDS = Ledger.ADDS;

  @Test
  void keepsTheJavaApi() throws IOException {
    Ledger.named("java").check(JavaSurface.of(Audience.USERS), ADDS);
  }

  @Test
  void keepsWhatCompiledJarsLinkAgainst() throws IOException {
    Ledger ledger = Ledger.named("generated-code");
    Set<String> listed = ledger.lines();
    // As in the ledger of ops, a new one needs to be listed only at a release.
    ledger.check(
        JavaSurface.of(Audience.GENERATED_CODE)
            .filter(line -> ADDS || !line.startsWith("ir.op.") || listed.contains(line)),
        ADDS);
  }

  @Test
  void keepsTheCommand() throws IOException {
    Ledger.named("command").check(TextSurface.command(), ADDS);
  }

  @Test
  void keepsTheOpsOfTheIr() throws IOException {
    Ledger.named("ops").checkKept(LanguageSurface.ops(), ADDS);
  }

  @Test
  void keepsTheWordsOfRules() throws IOException, ClassNotFoundException {
    Ledger.named("rules").checkKept(LanguageSurface.rules(), ADDS);
  }

  @Test
  void keepsTheKeysOfTheJsonReport() throws IOException {
    Ledger.named("json-report").check(TextSurface.jsonReport(), ADDS);
  }

  @Test
  void theSamplesUseOnlyTheApi() {
    List<JavaAccess<?>> accesses =
        new ClassFileImporter()
            .importPackages("dev.ingot.samples").stream()
                .flatMap(type -> type.getAccessesFromSelf().stream())
                .filter(access -> Product.CLASSES.contain(access.getTargetOwner().getName()))
                .toList();
    assertThat(accesses).isNotEmpty();
    assertThat(accesses.stream().filter(access -> Audience.of(access) != Audience.USERS)).isEmpty();
  }

  @Test
  void keepsTheFieldsOfJobFiles() throws IOException {
    Ledger.named("job-files").check(TextSurface.jobFiles(), ADDS);
  }

  @Test
  void keepsTheSettingsOfTheMavenPlugin() throws IOException {
    Ledger.named("maven-plugin").check(TextSurface.mavenPlugin(), ADDS);
  }

  @Test
  void noSignatureMentionsWhatItsAudienceMayNotUse() {
    Stream<String> members =
        Product.CLASSES.stream()
            .flatMap(type -> type.getMembers().stream())
            .filter(member -> Audience.neededFor(member).compareTo(Audience.of(member)) > 0)
            .map(JavaMember::getFullName);
    Stream<String> types =
        Product.CLASSES.stream()
            .filter(type -> Audience.of(type) == Audience.USERS)
            .filter(
                type ->
                    type.getAllClassesSelfIsAssignableTo().stream()
                        .anyMatch(parent -> Audience.of(parent) != Audience.USERS))
            .map(JavaClass::getName);
    assertThat(Stream.concat(members, types).toList()).isEmpty();
  }

  @Test
  void theManualAndTheJavadocHaveExactlyThePublicPackages() throws IOException {
    List<String> packages =
        Product.CLASSES.stream()
            .filter(type -> Audience.of(type) == Audience.USERS)
            .map(JavaClass::getPackageName)
            .distinct()
            .toList();
    assertThat(packagesIn("../../docs/compatibility.md", "(?m)^\\| `(dev\\.ingot\\.[\\w.]+)` \\|"))
        .containsExactlyInAnyOrderElementsOf(packages);
    assertThat(packagesIn("../../pom.xml", "<include>(dev/ingot/[\\w/]+)/\\*\\.java<"))
        .containsExactlyInAnyOrderElementsOf(packages);
  }

  private static Stream<String> packagesIn(String file, String pattern) throws IOException {
    return Pattern.compile(pattern)
        .matcher(Files.readString(Path.of(file)))
        .results()
        .map(found -> found.group(1).replace('/', '.'));
  }

  @Test
  void generatedCodeIsWrittenOnlyAgainstWhatIsKept() {
    List<String> unkept =
        Product.CLASSES.stream()
            .filter(type -> type.getPackageName().equals("dev.ingot.codegen.source"))
            .flatMap(type -> type.getReferencedClassObjects().stream())
            .map(literal -> literal.getValue())
            .filter(type -> type.getPackageName().matches("dev\\.ingot\\.(runtime|tensor).*"))
            .filter(type -> Audience.of(type) == Audience.INGOT)
            .map(JavaClass::getName)
            .toList();
    assertThat(unkept).isEmpty();
  }
}
