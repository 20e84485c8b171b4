package dev.ingot.maven;

import dev.ingot.compiler.Compilation;
import dev.ingot.compiler.CompileOptions;
import dev.ingot.compiler.Flag;
import dev.ingot.compiler.Ingot;
import dev.ingot.tensor.IngotException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * One model to compile.
 *
 * @param companions the other files that it may read, such as external weights
 */
record Job(Path file, String className, List<Setting> settings, List<Path> companions) {
  record Setting(Flag flag, String value) {}

  /**
   * Compiles the model.
   *
   * @throws IngotException whose message names the file
   */
  Compilation compile() {
    try {
      CompileOptions options = CompileOptions.defaults().withClassName(className);
      for (Setting setting : settings) {
        options = setting.flag().apply(options, setting.value(), file);
      }
      return Ingot.compile(file, options);
    } catch (IngotException fault) {
      throw fault.getMessage().startsWith(file.toString())
          ? fault
          : new IngotException(file + ": " + fault.getMessage(), fault);
    }
  }

  /** Returns a line that changes when anything does that the result depends on. */
  String fingerprint() {
    Stream<Path> rules =
        settings.stream()
            .filter(setting -> setting.flag() == Flag.PATTERNS)
            .map(setting -> Path.of(setting.value()));
    return settings
        + Stream.of(Stream.of(file), rules, companions.stream())
            .flatMap(paths -> paths)
            .map(path -> path + ":" + path.toFile().length() + ":" + path.toFile().lastModified())
            .collect(Collectors.joining(" "));
  }
}
