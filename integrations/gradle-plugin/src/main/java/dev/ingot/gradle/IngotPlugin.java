package dev.ingot.gradle;

import java.util.List;
import java.util.Objects;
import org.gradle.api.Plugin;
import org.gradle.api.Project;
import org.gradle.api.artifacts.Configuration;
import org.gradle.api.file.Directory;
import org.gradle.api.plugins.JavaPlugin;
import org.gradle.api.plugins.JavaPluginExtension;
import org.gradle.api.provider.Provider;
import org.gradle.api.tasks.SourceSet;
import org.gradle.api.tasks.TaskProvider;
import org.gradle.jvm.toolchain.JavaToolchainService;
import org.jetbrains.annotations.ApiStatus;

/** Adds Ingot's runtime, and a class for each model in {@code src/main/models}, to a project. */
@ApiStatus.Internal
public final class IngotPlugin implements Plugin<Project> {
  /** The property by which JavaCPP's own Gradle plugin trims native libraries too. */
  private static final String PLATFORMS = "javacppPlatform";

  @Override
  public void apply(Project project) {
    project.getPluginManager().apply(JavaPlugin.class);
    IngotExtension settings = project.getExtensions().create("ingot", IngotExtension.class);
    settings
        .getSourceDirectory()
        .convention(project.getLayout().getProjectDirectory().dir("src/main/models"));
    settings.getPackageName().convention("models");

    JavaPluginExtension java = project.getExtensions().getByType(JavaPluginExtension.class);
    TaskProvider<GenerateModels> generate = registerTask(project, settings, java);
    SourceSet main = java.getSourceSets().getByName(SourceSet.MAIN_SOURCE_SET_NAME);
    main.getJava().srcDir(generate.flatMap(GenerateModels::getOutputDirectory));
    main.getResources().srcDir(generate.flatMap(GenerateModels::getResourceDirectory));
    addRuntime(project);
  }

  private static TaskProvider<GenerateModels> registerTask(
      Project project, IngotExtension settings, JavaPluginExtension java) {
    Configuration compiler = project.getConfigurations().create("ingotCompiler");
    compiler.setCanBeConsumed(false);
    project.getDependencies().add(compiler.getName(), artifact("ingot-compiler"));
    JavaToolchainService toolchains = project.getExtensions().getByType(JavaToolchainService.class);
    Provider<Directory> generated = project.getLayout().getBuildDirectory().dir("generated/ingot");
    return project
        .getTasks()
        .register(
            "generateModels",
            GenerateModels.class,
            task -> {
              task.setGroup("build");
              task.setDescription("Turns each .onnx and .ir file into a typed class.");
              task.follow(settings);
              task.getMaxHeapSize().set(settings.getMaxHeapSize());
              task.getCompiler().from(compiler);
              task.getLauncher().convention(toolchains.launcherFor(java.getToolchain()));
              task.getOutputDirectory().convention(generated.map(folder -> folder.dir("java")));
              task.getResourceDirectory()
                  .convention(generated.map(folder -> folder.dir("resources")));
              task.getStateDirectory().convention(generated.map(folder -> folder.dir("state")));
            });
  }

  /** A generated class extends the runtime's, so a library has the runtime in its API. */
  private static void addRuntime(Project project) {
    String runtime = artifact("ingot-runtime");
    project.getDependencies().add(JavaPlugin.IMPLEMENTATION_CONFIGURATION_NAME, runtime);
    project
        .getPluginManager()
        .withPlugin(
            "java-library",
            library -> project.getDependencies().add(JavaPlugin.API_CONFIGURATION_NAME, runtime));
    project.afterEvaluate(
        evaluated -> {
          Object platforms = evaluated.findProperty(PLATFORMS);
          if (platforms != null) {
            PlatformRule.register(
                evaluated.getDependencies().getComponents(),
                List.of(platforms.toString().strip().split("\\s*,\\s*")));
          }
        });
  }

  private static String artifact(String name) {
    return "dev.ingot:" + name + ":" + version();
  }

  static String version() {
    return Objects.requireNonNull(IngotPlugin.class.getPackage().getImplementationVersion());
  }
}
