package dev.ingot.maven;

import dev.ingot.compiler.flag.Flag;
import java.io.File;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The settings of a {@code <model>} element. Maven sets the fields. */
public final class ModelSettings {
  /** The model's file, from the folder of models on. */
  @Nullable String file;

  @Nullable String className;
  Map<String, String> dims = new HashMap<>();

  /** The sizes of inputs by name, such as {@code 1,3,224,224}. */
  Map<String, String> shapes = new HashMap<>();

  /** The values at which the model is cut, separated by commas. */
  @Nullable String outputs;

  @Nullable String target;
  @Nullable String precision;
  List<File> patterns = new ArrayList<>();

  /** Prints these settings as the command's flags, with those of {@code shared} in their gaps. */
  List<ModelBuild.Setting> settings(ModelSettings shared) {
    List<ModelBuild.Setting> settings = new ArrayList<>();
    Map<String, String> allDims = new TreeMap<>(shared.dims);
    allDims.putAll(dims);
    allDims.forEach(
        (name, size) ->
            settings.add(
                new ModelBuild.Setting(
                    Flag.DIM,
                    name + "=" + size,
                    dims.containsKey(name) ? Optional.empty() : Optional.of(name))));
    new TreeMap<>(shapes)
        .forEach(
            (name, sizes) -> settings.add(new ModelBuild.Setting(Flag.SHAPE, name + "=" + sizes)));
    Stream.ofNullable(outputs)
        .forEach(names -> settings.add(new ModelBuild.Setting(Flag.OUTPUTS, names)));
    Stream.ofNullable(target == null ? shared.target : target)
        .forEach(value -> settings.add(new ModelBuild.Setting(Flag.TARGET, value)));
    Stream.ofNullable(precision == null ? shared.precision : precision)
        .forEach(value -> settings.add(new ModelBuild.Setting(Flag.PRECISION, value)));
    Stream.concat(patterns.stream(), shared.patterns.stream())
        .forEach(
            rules -> settings.add(new ModelBuild.Setting(Flag.PATTERNS, rules.getAbsolutePath())));
    return settings;
  }
}
