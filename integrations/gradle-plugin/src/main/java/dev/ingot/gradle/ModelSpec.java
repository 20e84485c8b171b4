package dev.ingot.gradle;

import org.gradle.api.provider.ListProperty;
import org.gradle.api.provider.MapProperty;
import org.gradle.api.provider.Property;
import org.gradle.api.tasks.Input;
import org.gradle.api.tasks.Optional;

/** The settings of one model, which go before those for all. */
public interface ModelSpec extends CompileSpec {
  /** The model's file, from the folder of models on. */
  @Input
  Property<String> getFile();

  /** The qualified name of the model's class. By default it follows from the file's path. */
  @Input
  @Optional
  Property<String> getClassName();

  /** The sizes of inputs by name, such as {@code 1,3,224,224}. */
  @Input
  MapProperty<String, String> getShapes();

  /** The values of dynamic sizes to store plans for. */
  @Input
  MapProperty<String, Integer> getTypicalDims();

  /** The values at which the model is cut. */
  @Input
  ListProperty<String> getOutputs();
}
