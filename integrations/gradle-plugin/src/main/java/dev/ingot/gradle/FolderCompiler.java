package dev.ingot.gradle;

import dev.ingot.compiler.folder.BuildSettings;
import dev.ingot.compiler.folder.GeneratedFiles;
import dev.ingot.compiler.folder.ModelBuild;
import dev.ingot.compiler.folder.ModelEntry;
import dev.ingot.compiler.folder.SourceFolder;
import dev.ingot.tensor.AtomicFile;
import java.io.File;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.gradle.api.file.DirectoryProperty;
import org.gradle.api.logging.Logger;
import org.gradle.api.logging.Logging;

/** Calls Ingot's compiler, which only the worker's process has on its class path. */
final class FolderCompiler {
  private static final Logger LOG = Logging.getLogger(FolderCompiler.class);

  private FolderCompiler() {}

  static void run(GenerateWork.Order order) {
    Path folder = path(order.getSourceDirectory());
    Path state = path(order.getStateDirectory());
    List<ModelBuild> builds =
        new SourceFolder(folder, order.getPackageName().get())
            .builds(
                settings(order, Map.of(), Map.of(), List.of()),
                order.getModels().get().stream().map(FolderCompiler::entry).toList());
    if (builds.isEmpty()) {
      LOG.warn("There is no .onnx or .ir file in {}", folder);
    }
    new GeneratedFiles(
            path(order.getOutputDirectory()),
            path(order.getResourceDirectory()),
            Optional.empty(),
            state,
            order.getVersion().get())
        .update(builds, LOG::info, LOG::warn);
    AtomicFile.write(
        state.resolve(GenerateModels.OUTSIDE_FILES),
        builds.stream()
            .flatMap(build -> build.companions().stream())
            .filter(file -> !file.normalize().startsWith(folder))
            .map(Path::toString)
            .collect(Collectors.joining("\n")));
  }

  private static ModelEntry entry(ModelSpec model) {
    return new ModelEntry(
        model.getFile().get(),
        Optional.ofNullable(model.getClassName().getOrNull()),
        settings(
            model,
            model.getShapes().get(),
            model.getTypicalDims().get(),
            model.getOutputs().get()));
  }

  private static BuildSettings settings(
      CompileSpec spec,
      Map<String, String> shapes,
      Map<String, Integer> typicalDims,
      List<String> outputs) {
    return new BuildSettings(
        spec.getDims().get().entrySet().stream()
            .collect(Collectors.toMap(Map.Entry::getKey, dim -> dim.getValue().toString())),
        shapes,
        typicalDims.entrySet().stream()
            .collect(Collectors.toMap(Map.Entry::getKey, dim -> dim.getValue().longValue())),
        outputs.isEmpty() ? Optional.empty() : Optional.of(String.join(",", outputs)),
        Optional.ofNullable(spec.getTarget().getOrNull()),
        Optional.ofNullable(spec.getPrecision().getOrNull()),
        spec.getGpuArchitectures().get(),
        spec.getPatterns().getFiles().stream().map(File::toPath).toList());
  }

  private static Path path(DirectoryProperty folder) {
    return folder.get().getAsFile().toPath();
  }
}
