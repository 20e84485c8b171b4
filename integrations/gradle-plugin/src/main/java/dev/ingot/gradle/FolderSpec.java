package dev.ingot.gradle;

import org.gradle.api.file.DirectoryProperty;
import org.gradle.api.provider.ListProperty;
import org.gradle.api.provider.Property;
import org.gradle.api.tasks.Input;
import org.gradle.api.tasks.Internal;
import org.gradle.api.tasks.Nested;
import org.jetbrains.annotations.ApiStatus;

/** A folder of models, and the settings for all of them. */
public interface FolderSpec extends CompileSpec {
  /** The folder of models, by default {@code src/main/models}. A subfolder names a package. */
  @Internal("the folder need not exist, so the task lists its files")
  DirectoryProperty getSourceDirectory();

  /** The package of the models that lie in no subfolder, by default {@code models}. */
  @Input
  Property<String> getPackageName();

  /** Settings for single models. */
  @Nested
  ListProperty<ModelSpec> getModels();

  /** Takes all settings from {@code other}, with their later changes. */
  @ApiStatus.Internal
  default void follow(FolderSpec other) {
    getDims().set(other.getDims());
    getTarget().set(other.getTarget());
    getPrecision().set(other.getPrecision());
    getGpuArchitectures().set(other.getGpuArchitectures());
    getPatterns().setFrom(other.getPatterns());
    getSourceDirectory().set(other.getSourceDirectory());
    getPackageName().set(other.getPackageName());
    getModels().set(other.getModels());
  }
}
