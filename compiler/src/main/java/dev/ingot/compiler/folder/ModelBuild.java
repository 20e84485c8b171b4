package dev.ingot.compiler.folder;

import dev.ingot.compiler.Compilation;
import dev.ingot.compiler.CompileOptions;
import dev.ingot.compiler.Ingot;
import dev.ingot.compiler.flag.CompileFlag;
import dev.ingot.compiler.source.ModelFile;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.UnsupportedException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * One model to compile.
 *
 * @param gpuArchitectures those to make machine code for, or none for all
 * @param companions the other files that it may read, such as external weights
 * @param models all models of the build
 */
public record ModelBuild(
    Path file,
    String className,
    List<FlagValue> settings,
    SortedMap<String, Long> typicalDims,
    List<String> gpuArchitectures,
    List<Path> companions,
    List<Path> models) {
  /** A flag. One for a {@code sharedSize} is only for the models that have that size. */
  record FlagValue(CompileFlag flag, String value, Optional<String> sharedSize) {
    FlagValue(CompileFlag flag, String value) {
      this(flag, value, Optional.empty());
    }
  }

  /**
   * Compiles the model.
   *
   * @throws IngotException whose message names the file
   */
  Compilation compile() {
    try {
      CompileOptions options = CompileOptions.defaults().withClassName(className);
      ModelFile model = read();
      for (FlagValue setting : settings) {
        if (setting.sharedSize().filter(size -> isForOthers(size, model)).isEmpty()) {
          options = setting.flag().apply(options, setting.value(), file);
        }
      }
      for (Map.Entry<String, Long> typical : typicalDims.entrySet()) {
        options = options.withTypicalDim(typical.getKey(), typical.getValue());
      }
      if (!gpuArchitectures.isEmpty()) {
        options = options.withGpuArchitectures(gpuArchitectures.toArray(String[]::new));
      }
      return Ingot.compile(model, options);
    } catch (IngotException fault) {
      throw fault.getMessage().startsWith(file.toString())
          ? fault
          : new IngotException(file + ": " + fault.getMessage(), fault);
    }
  }

  /** Reads the model as far as its outputs need it. */
  private ModelFile read() {
    CompileOptions cut = CompileOptions.defaults();
    for (FlagValue setting : settings) {
      if (setting.flag() == CompileFlag.OUTPUTS) {
        cut = setting.flag().apply(cut, setting.value(), file);
      }
    }
    return ModelFile.read(file, cut.outputs());
  }

  /** Returns a line that changes when anything does that the result depends on. */
  String fingerprint() {
    Stream<Path> rules =
        settings.stream()
            .filter(setting -> setting.flag() == CompileFlag.PATTERNS)
            .map(setting -> Path.of(setting.value()));
    return settings
        + typicalDims.toString()
        + gpuArchitectures
        + Stream.of(Stream.of(file), rules, companions.stream())
            .flatMap(paths -> paths)
            .map(path -> path + ":" + path.toFile().length() + ":" + path.toFile().lastModified())
            .collect(Collectors.joining(" "));
  }

  /** A size that no model has is for this one too, which then refuses it. */
  private boolean isForOthers(String size, ModelFile own) {
    return !has(own, size) && models.stream().anyMatch(other -> mayHave(other, size));
  }

  /** A model that cannot be read whole may be cut by its own settings, and then have the size. */
  private static boolean mayHave(Path other, String size) {
    try {
      return has(ModelFile.read(other), size);
    } catch (UnsupportedException uncut) {
      return true;
    }
  }

  private static boolean has(ModelFile model, String size) {
    return model.inputs().values().stream()
        .flatMap(type -> type.shape().stream())
        .anyMatch(axis -> axis.symbols().contains(size));
  }
}
