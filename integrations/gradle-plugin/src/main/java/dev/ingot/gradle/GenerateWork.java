package dev.ingot.gradle;

import org.gradle.api.file.DirectoryProperty;
import org.gradle.api.provider.Property;
import org.gradle.workers.WorkAction;
import org.gradle.workers.WorkParameters;
import org.jetbrains.annotations.ApiStatus;

/** What the task hands to the compiler's process. Gradle loads this class without the compiler. */
@ApiStatus.Internal
public abstract class GenerateWork implements WorkAction<GenerateWork.Order> {
  /** The task's settings. */
  public interface Order extends WorkParameters, FolderSpec {
    DirectoryProperty getOutputDirectory();

    DirectoryProperty getResourceDirectory();

    DirectoryProperty getStateDirectory();

    Property<String> getVersion();
  }

  @Override
  public void execute() {
    FolderCompiler.run(getParameters());
  }
}
