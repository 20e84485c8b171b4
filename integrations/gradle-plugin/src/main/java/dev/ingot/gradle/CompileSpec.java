package dev.ingot.gradle;

import org.gradle.api.file.ConfigurableFileCollection;
import org.gradle.api.provider.ListProperty;
import org.gradle.api.provider.MapProperty;
import org.gradle.api.provider.Property;
import org.gradle.api.tasks.Input;
import org.gradle.api.tasks.InputFiles;
import org.gradle.api.tasks.Optional;

/** The settings that may be given for all models, and for one. */
public interface CompileSpec {
  /** Symbolic sizes to fix. */
  @Input
  MapProperty<String, Integer> getDims();

  /** Where a model runs: {@code cpu}, {@code cuda} or {@code cuda:N}. */
  @Input
  @Optional
  Property<String> getTarget();

  /** The lowest precision in which convolutions and matmuls may multiply. */
  @Input
  @Optional
  Property<String> getPrecision();

  /** The GPUs to make machine code for, such as {@code sm_86}. By default, all. */
  @Input
  ListProperty<String> getGpuArchitectures();

  /** Files of rules, which are tried before the built-in ones. */
  @InputFiles
  ConfigurableFileCollection getPatterns();
}
