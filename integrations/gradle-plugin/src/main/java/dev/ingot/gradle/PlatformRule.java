package dev.ingot.gradle;

import java.util.List;
import javax.inject.Inject;
import org.gradle.api.InvalidUserDataException;
import org.gradle.api.artifacts.CacheableRule;
import org.gradle.api.artifacts.ComponentMetadataContext;
import org.gradle.api.artifacts.ComponentMetadataRule;
import org.gradle.api.artifacts.DependencyArtifact;
import org.gradle.api.artifacts.DirectDependencyMetadata;
import org.gradle.api.artifacts.dsl.ComponentMetadataHandler;
import org.jetbrains.annotations.ApiStatus;

/** Drops the jars of native libraries that are for other platforms than the wanted ones. */
@ApiStatus.Internal
@CacheableRule
public final class PlatformRule implements ComponentMetadataRule {
  private static final List<String> KNOWN =
      List.of("linux-x86_64", "linux-arm64", "macosx-x86_64", "macosx-arm64", "windows-x86_64");

  private final List<String> platforms;

  /** For Gradle. */
  @Inject
  public PlatformRule(List<String> platforms) {
    this.platforms = platforms;
  }

  static void register(ComponentMetadataHandler components, List<String> platforms) {
    if (platforms.stream().noneMatch(KNOWN::contains)) {
      throw new InvalidUserDataException(
          "javacppPlatform is %s, but must name one of %s".formatted(platforms, KNOWN));
    }
    for (String library : List.of("dnnl", "opencl", "javacpp")) {
      components.withModule(
          "org.bytedeco:" + library + "-platform",
          PlatformRule.class,
          rule -> rule.params(platforms));
    }
  }

  @Override
  public void execute(ComponentMetadataContext context) {
    context
        .getDetails()
        .allVariants(variant -> variant.withDependencies(all -> all.removeIf(this::isUnwanted)));
  }

  private boolean isUnwanted(DirectDependencyMetadata dependency) {
    return dependency.getArtifactSelectors().stream()
        .map(DependencyArtifact::getClassifier)
        .anyMatch(name -> name != null && !name.isEmpty() && !platforms.contains(name));
  }
}
