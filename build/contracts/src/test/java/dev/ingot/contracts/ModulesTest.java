package dev.ingot.contracts;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.properties.HasName;
import com.tngtech.archunit.library.Architectures.LayeredArchitecture;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Holds the code to the table of modules in {@code docs/architecture.md}. */
class ModulesTest {
  private static final Path ROOT = Path.of("../..");
  private static final Pattern ROW =
      Pattern.compile("(?m)^\\| `([\\w/-]+)` \\|[^|]*\\|([^|]*)\\|$");
  private static final Pattern DIGESTED =
      Pattern.compile("multiModuleProjectDirectory}/([\\w/]+)</argument>");
  private static final Pattern EXPORT = Pattern.compile("exports ([\\w.]+);");

  /** What each module may use, and through that, all that those may. */
  private static final Map<String, List<String>> USES = readTable();

  @Test
  void eachModuleUsesOnlyThoseBelowIt() {
    LayeredArchitecture modules = layeredArchitecture().consideringOnlyDependenciesInLayers();
    for (String module : USES.keySet()) {
      modules = modules.layer(module).definedBy(classesOf(module));
    }
    for (String module : USES.keySet()) {
      String[] below = below(module).toArray(String[]::new);
      modules =
          below.length == 0
              ? modules.whereLayer(module).mayNotAccessAnyLayer()
              : modules.whereLayer(module).mayOnlyAccessLayers(below);
    }
    modules.ensureAllClassesAreContainedInArchitecture().check(Product.CLASSES);
  }

  @Test
  void theTokenizerNeedsOnlyTensorsAndTheLoadingOfLibraries() {
    noClasses()
        .that()
        .resideInAPackage(tree("tokenizer"))
        .should()
        .dependOnClassesThat(
            JavaClass.Predicates.resideInAnyPackage(tree("ir"), tree("runtime"), tree("generation"))
                .and(JavaClass.Predicates.resideOutsideOfPackage(tree("runtime.ffi"))))
        .check(Product.CLASSES);
  }

  @Test
  void noPackageIsSplitAcrossModules() {
    assertThat(USES.keySet().stream().flatMap(module -> packagesOf(module).stream()))
        .isNotEmpty()
        .doesNotHaveDuplicates();
  }

  /**
   * The compiler, generated classes and the optional parts all reach into the runtime's modules.
   */
  @Test
  void aModuleDescriptorExportsEveryPackage() throws IOException {
    for (String module :
        Stream.concat(Stream.of("runtime/model"), below("runtime/model")).toList()) {
      String descriptor =
          Files.readString(ROOT.resolve(module + "/src/main/java/module-info.java"));
      assertThat(EXPORT.matcher(descriptor).results().map(export -> export.group(1)))
          .as("the exports of %s", module)
          .containsExactlyInAnyOrderElementsOf(packagesOf(module));
    }
  }

  /** A stored plan names classes, and the ordinals of enums, of any module that a model runs on. */
  @Test
  void theDigestOfStoredPlansCoversAllThatAModelRunsOn() throws IOException {
    List<Path> digested =
        DIGESTED
            .matcher(Files.readString(ROOT.resolve("runtime/model/pom.xml")))
            .results()
            .map(folder -> Path.of(folder.group(1)))
            .toList();
    assertThat(below("runtime/model").map(Path::of))
        .isNotEmpty()
        .allMatch(module -> digested.stream().anyMatch(module::startsWith));
  }

  @Test
  void packagesHaveNoCycles() {
    slices().matching("dev.ingot.(**)").should().beFreeOfCycles().check(Product.CLASSES);
  }

  @Test
  void noTwoTopLevelClassesShareASimpleName() {
    List<String> names =
        Product.CLASSES.stream()
            // The classes that the build makes of lambdas are nested by their names alone.
            .filter(type -> !type.getName().contains("$"))
            .map(JavaClass::getSimpleName)
            .filter(name -> !name.equals("package-info"))
            .toList();
    assertThat(names).isNotEmpty().doesNotHaveDuplicates();
  }

  @ParameterizedTest
  @CsvSource({
    "org.bytedeco, runtime.dnnl",
    "com.sun.jna, runtime.ffi",
    "jcuda, runtime.cuda.driver",
    "org.antlr, ir.text patterns.rule",
    "org.jgrapht, ir.graph compiler.place",
    "com.google.protobuf, compiler.onnx executor.conf",
    "com.palantir.javapoet, codegen.source",
    "org.eclipse.elk, compiler.viewer",
    "picocli, cli",
    "org.apache.ignite, ignite",
    "org.apache.spark, spark",
    "org.apache.maven, maven",
    "org.gradle, gradle",
    "ai.djl, tokenizer",
    "dev.langchain4j, langchain4j"
  })
  void aLibraryStaysInItsPackages(String library, String packages) {
    noClasses()
        .that()
        .resideOutsideOfPackages(
            Stream.of(packages.split(" ")).map(ModulesTest::tree).toArray(String[]::new))
        .should()
        .dependOnClassesThat()
        .resideInAPackage(library + "..")
        .check(Product.CLASSES);
  }

  /**
   * DJL's other classes download libraries and send telemetry, and createTokenizer fetches from a
   * hub.
   */
  @Test
  void usesOnlyTheOfflinePartOfDjl() {
    String binding = "ai.djl.huggingface.tokenizers.jni.TokenizersLibrary";
    noClasses()
        .should()
        .dependOnClassesThat(
            JavaClass.Predicates.resideInAPackage("ai.djl..")
                .and(DescribedPredicate.not(HasName.Predicates.name(binding))))
        .orShould()
        .callMethod(binding, "createTokenizer", "java.lang.String", "java.lang.String")
        .check(Product.CLASSES);
  }

  private static Stream<String> below(String module) {
    return USES.get(module).stream()
        .flatMap(used -> Stream.concat(Stream.of(used), below(used)))
        .distinct();
  }

  private static DescribedPredicate<JavaClass> classesOf(String module) {
    return JavaClass.Predicates.resideInAnyPackage(packagesOf(module).toArray(String[]::new));
  }

  private static List<String> packagesOf(String module) {
    Path sources = ROOT.resolve(module).resolve("src/main/java");
    try (Stream<Path> files = Files.walk(sources)) {
      return files
          .filter(file -> file.toString().endsWith(".java"))
          .map(file -> sources.relativize(file.getParent()).toString())
          .filter(folder -> !folder.isEmpty())
          .map(folder -> folder.replace(File.separatorChar, '.'))
          .distinct()
          .toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Reads the rows of the product's modules. The last cell names others by their own folders. */
  private static Map<String, List<String>> readTable() {
    Map<String, String> cells = new LinkedHashMap<>();
    try {
      ROW.matcher(Files.readString(ROOT.resolve("docs/architecture.md")))
          .results()
          .filter(row -> !row.group(1).matches("build/.*|samples|benchmarks"))
          .filter(row -> Files.exists(ROOT.resolve(row.group(1)).resolve("pom.xml")))
          .forEach(row -> cells.put(row.group(1), row.group(2)));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    Map<String, List<String>> uses = new LinkedHashMap<>();
    cells.forEach(
        (module, cell) -> {
          List<String> names = List.of(cell.strip().split(", "));
          uses.put(
              module,
              cells.keySet().stream()
                  .filter(other -> names.contains(Path.of(other).getFileName().toString()))
                  .toList());
        });
    return uses;
  }

  private static String tree(String name) {
    return "dev.ingot." + name + "..";
  }
}
