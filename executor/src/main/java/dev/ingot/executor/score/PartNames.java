package dev.ingot.executor.score;

import dev.ingot.executor.conf.JobFile;
import dev.ingot.executor.conf.Setting;
import dev.ingot.executor.feed.Feed;
import dev.ingot.tensor.IngotException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Names the results of a job's data files, so that none overwrites another, or any input. */
final class PartNames {
  private PartNames() {}

  static List<PartFile> of(JobFile job, Setting<Path> folder, Feed feed, Consumer<String> notices) {
    List<Path> files =
        job.dataFiles().stream().map(file -> file.toAbsolutePath().normalize()).toList();
    Map<Path, Setting<Path>> listed = new HashMap<>();
    for (int i = 0; i < files.size(); i++) {
      Setting<Path> entry = job.data().get(i);
      Setting<Path> first = listed.putIfAbsent(files.get(i), entry);
      if (first != null) {
        throw entry.error(entry.value() + " is listed twice, first at " + first.place());
      }
    }
    List<Path> names = names(files, notices);
    Set<Path> inputs =
        Stream.of(
                job.dataFiles().stream(),
                job.dataFiles().stream().flatMap(file -> feed.files(file).stream()),
                job.sources().stream(),
                Stream.of(job.program()),
                job.initialModel().stream().map(Setting::value).filter(Files::exists))
            .flatMap(Function.identity())
            .map(PartNames::real)
            .collect(Collectors.toSet());
    List<PartFile> parts = new ArrayList<>();
    for (int i = 0; i < files.size(); i++) {
      Setting<Path> entry = job.data().get(i);
      Path name = names.get(i);
      if (Set.of(OutputFolder.STATE, OutputFolder.SET_ASIDE).contains(name.getName(0).toString())) {
        throw entry.error("the name " + name.getName(0) + " is taken in the folder of results");
      }
      PartFile part =
          new PartFile(entry.value().toString(), folder.value().toString(), name.toString());
      for (Path written : List.of(part.output(), part.setAside())) {
        if (Files.exists(written) && inputs.contains(real(written))) {
          throw folder.error(
              "results would overwrite the input " + written + "; choose another path");
        }
      }
      parts.add(part);
    }
    return parts;
  }

  /**
   * Returns the files' own names or, if two are alike, their paths from the folder that has all.
   */
  private static List<Path> names(List<Path> files, Consumer<String> notices) {
    List<Path> plain = files.stream().map(Path::getFileName).toList();
    if (new HashSet<>(plain).size() == plain.size()) {
      return plain;
    }
    int shared = 0;
    while (isShared(files, shared + 1)) {
      shared++;
    }
    int first = shared;
    List<Path> names =
        files.stream().map(file -> file.subpath(first, file.getNameCount())).toList();
    notices.accept(
        "some data files have one name, so results keep their folders, as " + names.get(0));
    return names;
  }

  private static boolean isShared(List<Path> files, int folders) {
    return files.stream().allMatch(file -> file.getNameCount() > folders)
        && files.stream().map(file -> file.subpath(0, folders)).distinct().count() == 1;
  }

  private static Path real(Path file) {
    try {
      return file.toRealPath();
    } catch (IOException e) {
      throw IngotException.reading(file, e);
    }
  }
}
