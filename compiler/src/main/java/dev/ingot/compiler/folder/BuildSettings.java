package dev.ingot.compiler.folder;

import dev.ingot.compiler.flag.CompileFlag;
import dev.ingot.compiler.folder.ModelBuild.FlagValue;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * How a build wants one model, or all of them, compiled. Values are as on the command line.
 *
 * @param shapes the sizes of inputs by name, such as {@code 1,3,224,224}
 * @param typicalDims the values of dynamic sizes to store plans for
 * @param outputs the values at which the model is cut, separated by commas
 * @param gpuArchitectures those to make machine code for, such as {@code sm_86}, or none for all
 */
public record BuildSettings(
    Map<String, String> dims,
    Map<String, String> shapes,
    Map<String, Long> typicalDims,
    Optional<String> outputs,
    Optional<String> target,
    Optional<String> precision,
    List<String> gpuArchitectures,
    List<Path> patterns) {
  static final BuildSettings NONE =
      new BuildSettings(
          Map.of(),
          Map.of(),
          Map.of(),
          Optional.empty(),
          Optional.empty(),
          Optional.empty(),
          List.of(),
          List.of());

  /** Returns these settings as the command's flags, with those of {@code shared} in their gaps. */
  List<FlagValue> flags(BuildSettings shared) {
    List<FlagValue> flags = new ArrayList<>();
    Map<String, String> allDims = new TreeMap<>(shared.dims);
    allDims.putAll(dims);
    allDims.forEach(
        (name, size) ->
            flags.add(
                new FlagValue(
                    CompileFlag.DIM,
                    name + "=" + size,
                    dims.containsKey(name) ? Optional.empty() : Optional.of(name))));
    new TreeMap<>(shapes)
        .forEach((name, sizes) -> flags.add(new FlagValue(CompileFlag.SHAPE, name + "=" + sizes)));
    outputs.ifPresent(names -> flags.add(new FlagValue(CompileFlag.OUTPUTS, names)));
    target
        .or(shared::target)
        .ifPresent(value -> flags.add(new FlagValue(CompileFlag.TARGET, value)));
    precision
        .or(shared::precision)
        .ifPresent(value -> flags.add(new FlagValue(CompileFlag.PRECISION, value)));
    Stream.concat(patterns.stream(), shared.patterns.stream())
        .forEach(
            rules ->
                flags.add(new FlagValue(CompileFlag.PATTERNS, rules.toAbsolutePath().toString())));
    return flags;
  }

  /** Returns its own GPU architectures, or else those of {@code shared} if it is for a GPU. */
  List<String> gpuArchitectures(BuildSettings shared) {
    boolean onGpu = target.or(shared::target).filter(name -> name.contains("cuda")).isPresent();
    return gpuArchitectures.isEmpty() && onGpu ? shared.gpuArchitectures : gpuArchitectures;
  }
}
