package dev.ingot.gradle;

import javax.inject.Inject;
import org.gradle.api.Action;
import org.gradle.api.model.ObjectFactory;
import org.gradle.api.provider.Property;

/**
 * The {@code ingot} block of a build script.
 *
 * <pre>{@code
 * ingot {
 *     dims.put("n", 1)
 *     model("detector.onnx") { className = "com.example.Detector" }
 * }
 * }</pre>
 */
@SuppressWarnings("InjectOnConstructorOfAbstractClass") // Gradle implements the properties.
public abstract class IngotExtension implements FolderSpec {
  private final ObjectFactory objects;

  /** For Gradle. */
  @Inject
  public IngotExtension(ObjectFactory objects) {
    this.objects = objects;
  }

  /** The compiler's heap, such as {@code 4g}. By default it may grow to 60% of the memory. */
  public abstract Property<String> getMaxHeapSize();

  /** Adds settings for the model in {@code file}, whose path starts at the folder of models. */
  public void model(String file, Action<? super ModelSpec> settings) {
    ModelSpec model = objects.newInstance(ModelSpec.class);
    model.getFile().set(file);
    settings.execute(model);
    getModels().add(model);
  }
}
