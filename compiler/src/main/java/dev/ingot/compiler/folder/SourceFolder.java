package dev.ingot.compiler.folder;

import dev.ingot.codegen.source.ModelName;
import dev.ingot.compiler.checkpoint.Checkpoint;
import dev.ingot.ir.text.SourceText;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.file.TextFile;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.lang.model.SourceVersion;

/** Finds the models in a folder, and names their classes. */
public record SourceFolder(Path root, String packageName) {
  private static final Pattern NAMED_FILE =
      Pattern.compile("\"([^\"\\p{Cntrl}]+\\.(?:npy|weights))\"");

  /**
   * Returns a build for each model, in the order of their paths.
   *
   * @throws IngotException if settings name no model, or two models would have one class
   */
  public List<ModelBuild> builds(BuildSettings shared, List<ModelEntry> singles) {
    List<Path> files = files();
    Map<Path, ModelEntry> settings = new HashMap<>();
    for (ModelEntry single : singles) {
      Path file = root.resolve(single.file()).normalize();
      if (!files.contains(file) || !(isModel(file) || Checkpoint.isAt(file))) {
        throw new IngotException(
            "the settings name "
                + single.file()
                + ", which is no .onnx, .ir or .model file in "
                + root);
      }
      if (settings.put(file, single) != null) {
        throw new IngotException("the settings name a model twice: " + single.file());
      }
    }
    Map<String, ModelBuild> builds = new LinkedHashMap<>();
    // A checkpoint must be named, since tokenizers have files of its extension too.
    List<Path> models =
        files.stream().filter(file -> isModel(file) || settings.containsKey(file)).toList();
    for (Path file : models) {
      Optional<ModelEntry> own = Optional.ofNullable(settings.get(file));
      String className = own.flatMap(ModelEntry::className).orElseGet(() -> defaultName(file));
      BuildSettings single = own.map(ModelEntry::settings).orElse(BuildSettings.NONE);
      ModelBuild build =
          new ModelBuild(
              file,
              className,
              single.flags(shared),
              new TreeMap<>(single.typicalDims()),
              single.gpuArchitectures(shared),
              companions(file, files),
              models);
      ModelBuild other = builds.put(className, build);
      if (other != null) {
        throw new IngotException(
            "%s and %s would both be the class %s; give one a className"
                .formatted(other.file(), file, className));
      }
    }
    return List.copyOf(builds.values());
  }

  private List<Path> files() {
    if (!Files.isDirectory(root)) {
      return List.of();
    }
    try (Stream<Path> all = Files.walk(root, FileVisitOption.FOLLOW_LINKS)) {
      return all.filter(Files::isRegularFile)
          .map(Path::normalize)
          .filter(file -> !name(file).startsWith("."))
          .sorted()
          .toList();
    } catch (IOException e) {
      throw IngotException.reading(root, e);
    } catch (UncheckedIOException e) {
      throw IngotException.reading(root, Objects.requireNonNull(e.getCause()));
    }
  }

  /** A text graph names its files. An ONNX file's external data is in its folder or below. */
  private static List<Path> companions(Path model, List<Path> files) {
    if (name(model).endsWith(".ir")) {
      return NAMED_FILE
          .matcher(SourceText.read(model).text())
          .results()
          .filter(name -> !TextFile.hasBadByte(name.group(1)))
          .map(name -> model.resolveSibling(name.group(1)))
          .toList();
    }
    return files.stream()
        .filter(file -> !isModel(file) && file.startsWith(model.resolveSibling("")))
        .toList();
  }

  private String defaultName(Path file) {
    List<String> parts = new ArrayList<>();
    root.normalize().relativize(file).forEach(part -> parts.add(part.toString()));
    String name = parts.remove(parts.size() - 1);
    String stem = name.substring(0, name.lastIndexOf('.'));
    if (parts.isEmpty() || !parts.stream().allMatch(SourceVersion::isName)) {
      // A download such as all-MiniLM-L6-v2/model.onnx is known by its folder.
      String words =
          String.join(" ", parts) + (stem.equals("model") && !parts.isEmpty() ? "" : " " + stem);
      return packageName + "." + ModelName.forGraph(words.strip()).simpleName();
    }
    return String.join(".", parts) + "." + ModelName.forGraph(stem).simpleName();
  }

  private static boolean isModel(Path file) {
    return name(file).endsWith(".onnx") || name(file).endsWith(".ir");
  }

  private static String name(Path file) {
    return String.valueOf(file.getFileName()).toLowerCase(Locale.ROOT);
  }
}
