package dev.ingot.executor.conf;

import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.file.TextFile;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A file of paths, separated by white space. A path that has white space goes in double quotes. */
public final class FileList {
  private static final Pattern ENTRY = Pattern.compile("(?U)\"([^\"]++)\"|(\\S++)");

  private FileList() {}

  /**
   * Returns the files in order. A relative path starts at the list.
   *
   * @throws IngotException if the list is empty, or one of its files is not there
   */
  public static List<Setting<Path>> read(Path list) {
    List<Setting<Path>> files = new ArrayList<>();
    List<String> lines = TextFile.readStrictly(list).lines().toList();
    for (int line = 0; line < lines.size(); line++) {
      Matcher entry = ENTRY.matcher(lines.get(line));
      while (entry.find()) {
        String place = list + ":" + (line + 1) + ":" + (entry.start() + 1);
        String name = entry.group(entry.group(1) == null ? 2 : 1);
        Setting<Path> file = new Setting<>(beside(list, new Setting<>(name, place)), place);
        if (!Files.exists(file.value()) && !lines.get(line).strip().equals(entry.group())) {
          throw file.error(file.value() + ": no such file; a path with spaces goes in quotes");
        }
        if (files.isEmpty() && !Files.exists(file.value()) && name.matches(".*[,;].*")) {
          throw file.error(
              file.value() + ": no such file; a filelist has the paths of data files, and no data");
        }
        existing(file);
        files.add(file);
      }
    }
    if (files.isEmpty()) {
      throw new IngotException(list + ": lists no data files");
    }
    return List.copyOf(files);
  }

  static Path beside(Path holder, Setting<String> path) {
    try {
      return holder.resolveSibling(path.value());
    } catch (InvalidPathException e) {
      throw path.error("this is no path: " + e.getReason());
    }
  }

  /** Returns the path of a file that must be there. */
  public static Path existing(Setting<Path> file) {
    Path path = file.value();
    if (!Files.isRegularFile(path)) {
      throw file.error(path + (Files.exists(path) ? ": is not a regular file" : ": no such file"));
    }
    return path;
  }
}
