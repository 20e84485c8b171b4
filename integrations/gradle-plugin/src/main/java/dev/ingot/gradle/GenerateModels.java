package dev.ingot.gradle;

import com.sun.management.OperatingSystemMXBean;
import java.io.File;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import javax.inject.Inject;
import org.gradle.api.DefaultTask;
import org.gradle.api.file.ConfigurableFileCollection;
import org.gradle.api.file.DirectoryProperty;
import org.gradle.api.file.FileTree;
import org.gradle.api.provider.Property;
import org.gradle.api.tasks.Classpath;
import org.gradle.api.tasks.InputFiles;
import org.gradle.api.tasks.Internal;
import org.gradle.api.tasks.Nested;
import org.gradle.api.tasks.OutputDirectory;
import org.gradle.api.tasks.TaskAction;
import org.gradle.jvm.toolchain.JavaLauncher;
import org.gradle.work.DisableCachingByDefault;
import org.gradle.workers.ProcessWorkerSpec;
import org.gradle.workers.WorkerExecutor;
import org.jetbrains.annotations.ApiStatus;

/** The task {@code generateModels}, which compiles the models that have changed. */
@ApiStatus.Internal
@DisableCachingByDefault(because = "weights are large, and the state has absolute paths")
@SuppressWarnings("InjectOnConstructorOfAbstractClass") // Gradle implements the properties.
public abstract class GenerateModels extends DefaultTask implements FolderSpec {
  /** The file of the state folder that lists what the models read from outside of their own. */
  static final String OUTSIDE_FILES = "outside-files.txt";

  private final WorkerExecutor workers;

  /** For Gradle. */
  @Inject
  public GenerateModels(WorkerExecutor workers) {
    this.workers = workers;
  }

  /** Where the classes' sources go. */
  @OutputDirectory
  public abstract DirectoryProperty getOutputDirectory();

  /** Where their weights go. */
  @OutputDirectory
  public abstract DirectoryProperty getResourceDirectory();

  /** Where the task notes what each class was made from. */
  @OutputDirectory
  public abstract DirectoryProperty getStateDirectory();

  /** The jars of Ingot's compiler. */
  @Classpath
  public abstract ConfigurableFileCollection getCompiler();

  /** The JDK that runs the compiler, by default the project's toolchain. */
  @Nested
  public abstract Property<JavaLauncher> getLauncher();

  /** As {@link IngotExtension#getMaxHeapSize}. */
  @Internal("it does not change the result")
  public abstract Property<String> getMaxHeapSize();

  /** Returns the models, and the weights that lie with them. */
  @InputFiles
  protected FileTree getFolderFiles() {
    return getSourceDirectory().getAsFileTree();
  }

  /** Returns the weights that text graphs took from other folders in the last build. */
  @InputFiles
  protected List<File> getOutsideFiles() throws IOException {
    Path list = getStateDirectory().file(OUTSIDE_FILES).get().getAsFile().toPath();
    return Files.exists(list)
        ? Files.readAllLines(list).stream().map(File::new).toList()
        : List.of();
  }

  /** Runs the compiler in a process of its own, since a model may need more than Gradle's heap. */
  @TaskAction
  protected void generate() {
    workers
        .processIsolation(this::configureProcess)
        .submit(
            GenerateWork.class,
            work -> {
              work.follow(this);
              work.getOutputDirectory().set(getOutputDirectory());
              work.getResourceDirectory().set(getResourceDirectory());
              work.getStateDirectory().set(getStateDirectory());
              work.getVersion().set(IngotPlugin.version());
            });
  }

  private void configureProcess(ProcessWorkerSpec process) {
    long memory =
        ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class).getTotalMemorySize();
    process.getClasspath().from(getCompiler());
    process.forkOptions(
        jvm -> {
          jvm.setExecutable(getLauncher().get().getExecutablePath().getAsFile());
          jvm.setMaxHeapSize(getMaxHeapSize().getOrElse((memory >> 20) * 6 / 10 + "m"));
          jvm.jvmArgs("-XX:+UseSerialGC", "--enable-native-access=ALL-UNNAMED");
        });
  }
}
