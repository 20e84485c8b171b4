package dev.ingot.maven;

import dev.ingot.compiler.folder.BuildSettings;
import dev.ingot.compiler.folder.ModelEntry;
import dev.ingot.tensor.IngotException;
import java.io.File;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The settings of a {@code <model>} element. Maven sets the fields. */
public final class ModelSettings {
  /** The model's file, from the folder of models on. */
  @Nullable String file;

  @Nullable String className;
  Map<String, String> dims = new HashMap<>();

  /** The sizes of inputs by name, such as {@code 1,3,224,224}. */
  Map<String, String> shapes = new HashMap<>();

  /** As {@link #shapes}, for inputs of any name. */
  List<InputShape> inputs = new ArrayList<>();

  /** The values of dynamic sizes to store plans for. */
  Map<String, Long> typicalDims = new HashMap<>();

  /** The values at which the model is cut, separated by commas. */
  @Nullable String outputs;

  @Nullable String target;
  @Nullable String precision;
  List<String> gpuArchitectures = new ArrayList<>();
  List<File> patterns = new ArrayList<>();

  /**
   * Returns these settings as the compiler takes them.
   *
   * @throws IngotException if an element is missing
   */
  ModelEntry toEntry() {
    if (file == null) {
      throw new IngotException("each <model> needs a <file>, which starts at the folder of models");
    }
    return new ModelEntry(file, Optional.ofNullable(className), toSettings());
  }

  BuildSettings toSettings() {
    Map<String, String> allShapes = new HashMap<>(shapes);
    for (InputShape input : inputs) {
      if (input.name == null || input.shape == null) {
        throw new IngotException(file + ": each <input> needs a <name> and a <shape>");
      }
      if (allShapes.put(input.name, input.shape) != null) {
        throw new IngotException(file + ": the input " + input.name + " is given two shapes");
      }
    }
    return new BuildSettings(
        dims,
        allShapes,
        typicalDims,
        Optional.ofNullable(outputs),
        Optional.ofNullable(target),
        Optional.ofNullable(precision),
        gpuArchitectures,
        patterns.stream().map(File::toPath).toList());
  }
}
