package dev.ingot.contracts;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.properties.HasName;
import com.tngtech.archunit.library.Architectures.LayeredArchitecture;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Holds the code to the table of modules in {@code docs/architecture.md}. */
class ModulesTest {
  /** What each module may use, and through that, all that those may. */
  private static final Map<String, List<String>> USES =
      Map.ofEntries(
          Map.entry("tensor", List.of()),
          Map.entry("ops", List.of("tensor")),
          Map.entry("ir", List.of("ops")),
          Map.entry("patterns", List.of("ir")),
          Map.entry("runtime", List.of("ops")),
          Map.entry("runtime.cuda", List.of("runtime")),
          Map.entry("codegen", List.of("ir", "runtime")),
          Map.entry("compiler", List.of("patterns", "codegen")),
          Map.entry("executor", List.of("compiler")),
          Map.entry("cli", List.of("executor")),
          Map.entry("ignite", List.of("runtime")),
          Map.entry("junit", List.of("compiler")),
          Map.entry("tokenizer", List.of("tensor")),
          Map.entry("langchain4j", List.of("runtime", "tokenizer")),
          Map.entry("maven", List.of("compiler")),
          Map.entry("spark", List.of("executor")));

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
    "com.sun.jna, runtime.dnnl",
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
    DescribedPredicate<JavaClass> inside = JavaClass.Predicates.resideInAPackage(tree(module));
    return switch (module) {
      case "ops" ->
          JavaClass.Predicates.resideInAnyPackage(tree("ir.op"), tree("ir.type"), tree("ir.list"));
      case "ir" -> inside.and(DescribedPredicate.not(classesOf("ops")));
      case "runtime" -> inside.and(DescribedPredicate.not(classesOf("runtime.cuda")));
      default -> inside;
    };
  }

  private static String tree(String name) {
    return "dev.ingot." + name + "..";
  }
}
