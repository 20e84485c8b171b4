package dev.ingot.maven;

import dev.ingot.compiler.folder.GeneratedFiles;
import dev.ingot.compiler.folder.ModelBuild;
import dev.ingot.compiler.folder.SourceFolder;
import dev.ingot.tensor.IngotException;
import java.io.File;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import javax.inject.Inject;
import org.apache.maven.model.Resource;
import org.apache.maven.plugin.AbstractMojo;
import org.apache.maven.plugin.MojoFailureException;
import org.apache.maven.plugins.annotations.LifecyclePhase;
import org.apache.maven.plugins.annotations.Mojo;
import org.apache.maven.plugins.annotations.Parameter;
import org.apache.maven.project.MavenProject;
import org.codehaus.plexus.build.BuildContext;
import org.jspecify.annotations.Nullable;

/** Turns each {@code .onnx} and {@code .ir} file in a folder into a typed class. */
@Mojo(name = "generate", defaultPhase = LifecyclePhase.GENERATE_SOURCES, threadSafe = true)
@SuppressWarnings("NullAway.Init") // Maven sets the parameters.
public final class GenerateMojo extends AbstractMojo {
  /** The folder of models. A subfolder names the package of the models in it. */
  @Parameter(defaultValue = "${project.basedir}/src/main/models")
  private File sourceDirectory;

  /** Where the classes' sources go. */
  @Parameter(defaultValue = "${project.build.directory}/generated-sources/ingot")
  private File outputDirectory;

  /** Where their weights go. */
  @Parameter(defaultValue = "${project.build.directory}/generated-resources/ingot")
  private File resourceDirectory;

  /** The package of the models that lie in no subfolder. */
  @Parameter(defaultValue = "models")
  private String packageName;

  /** Symbolic sizes to fix in every model. */
  @Parameter private Map<String, String> dims = new HashMap<>();

  /** Where the models run: {@code cpu}, {@code cuda} or {@code cuda:N}. */
  @Parameter private @Nullable String target;

  /** The lowest precision in which convolutions and matmuls may multiply. */
  @Parameter private @Nullable String precision;

  /** The GPUs to make machine code for, such as {@code sm_86}. By default, all. */
  @Parameter private List<String> gpuArchitectures = new ArrayList<>();

  /** Files of rules, which are tried before the built-in ones. */
  @Parameter private List<File> patterns = new ArrayList<>();

  /** Settings for single models, which go before those for all. */
  @Parameter private List<ModelSettings> models = new ArrayList<>();

  /** Generates nothing. */
  @Parameter(property = "ingot.skip")
  private boolean skip;

  @Parameter(defaultValue = "${project}", readonly = true)
  private MavenProject project;

  @Parameter(defaultValue = "${plugin.version}", readonly = true)
  private String version;

  @Parameter(
      defaultValue = "${project.build.directory}/maven-status/ingot/${mojo.executionId}",
      readonly = true)
  private File stateDirectory;

  @Inject private BuildContext ide;

  @Override
  public void execute() throws MojoFailureException {
    if (skip) {
      getLog().info("Skipping the models");
      return;
    }
    ModelSettings shared = new ModelSettings();
    shared.dims = dims;
    shared.target = target;
    shared.precision = precision;
    shared.gpuArchitectures = gpuArchitectures;
    shared.patterns = patterns;
    try {
      List<ModelBuild> builds =
          new SourceFolder(sourceDirectory.toPath(), packageName)
              .builds(shared.toSettings(), models.stream().map(ModelSettings::toEntry).toList());
      if (builds.isEmpty()) {
        getLog().warn("There is no .onnx or .ir file in " + sourceDirectory);
      }
      boolean changed =
          new GeneratedFiles(
                  outputDirectory.toPath(),
                  resourceDirectory.toPath(),
                  Optional.of(Path.of(project.getBuild().getOutputDirectory())),
                  stateDirectory.toPath(),
                  version)
              .update(builds, getLog()::info, getLog()::warn);
      if (changed) {
        ide.refresh(outputDirectory);
        ide.refresh(resourceDirectory);
      }
    } catch (IngotException fault) {
      throw new MojoFailureException(fault.getMessage(), fault);
    }
    project.addCompileSourceRoot(outputDirectory.getPath());
    Resource resources = new Resource();
    resources.setDirectory(resourceDirectory.getPath());
    project.addResource(resources);
  }
}
