package dev.ingot.runtime.memory;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;

/**
 * How much more memory the process can use before Linux kills it. Allocating does not tell, as
 * pages are only charged when they are written. The JDK's own figure needs {@code jdk.management},
 * and counts the file cache as used, which in a container that has run for a while is most of it.
 *
 * @param place what sets the bound, as in {@code the container}
 */
public record FreeMemory(long bytes, String place) {
  private static final List<Cgroups> VERSIONS =
      List.of(
          new Cgroups(
              "cgroup", "memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
          new Cgroups("cgroup2", "", "memory.max", "memory.current", ""));

  /** Returns the tightest bound at this moment. Other systems than Linux tell of none. */
  public static FreeMemory now() {
    return under(Path.of("/"));
  }

  /** As {@link #now}, for a system whose {@code /proc} and {@code /sys} lie in {@code root}. */
  static FreeMemory under(Path root) {
    // A model's first call waits for this, so it uses no streams and no regular expressions.
    List<List<String>> memberships = table(root.resolve("proc/self/cgroup"), ":");
    List<List<String>> mounts = table(root.resolve("proc/self/mountinfo"), " ");
    FreeMemory tightest = ofMachine(root);
    for (Cgroups version : VERSIONS) {
      for (Path group : version.groups(root, memberships, mounts)) {
        FreeMemory bound = version.freeIn(group).orElse(tightest);
        tightest = bound.bytes < tightest.bytes ? bound : tightest;
      }
    }
    return tightest;
  }

  private static FreeMemory ofMachine(Path root) {
    List<List<String>> info = table(root.resolve("proc/meminfo"), " ");
    OptionalLong kibibytes = number(info, "MemAvailable:");
    return new FreeMemory(
        kibibytes.isPresent()
            ? (kibibytes.getAsLong() + number(info, "SwapFree:").orElse(0)) << 10
            : Long.MAX_VALUE,
        "this machine");
  }

  /**
   * The names in one version of Linux's control groups.
   *
   * @param controller as {@code /proc/self/cgroup} lists it; version 2 has one unnamed hierarchy
   * @param subtree the prefix of the statistics that include the groups below
   */
  private record Cgroups(
      String fileSystem, String controller, String limit, String usage, String subtree) {
    /** Lists the folders of the process's group and of those around it, as far as they show. */
    Set<Path> groups(Path root, List<List<String>> memberships, List<List<String>> mounts) {
      Optional<Path> own = ownGroup(memberships);
      Set<Path> groups = new LinkedHashSet<>();
      for (List<String> mount : mounts) {
        if (own.isPresent() && isMountedBy(mount)) {
          // A container often sees only its own group, at the top of the mount.
          Path shown = Path.of(mount.get(3));
          Path group = root.resolve(mount.get(4).substring(1));
          groups.add(group);
          for (Path name :
              own.get().startsWith(shown) ? shown.relativize(own.get()) : Path.of("")) {
            group = group.resolve(name);
            groups.add(group);
          }
        }
      }
      return groups;
    }

    private Optional<Path> ownGroup(List<List<String>> memberships) {
      for (List<String> line : memberships) {
        if (line.size() >= 3 && listsController(line.get(1))) {
          return Optional.of(Path.of(String.join(":", line.subList(2, line.size()))));
        }
      }
      return Optional.empty();
    }

    /** The file cache counts as free, since Linux gives it up before it kills a process. */
    Optional<FreeMemory> freeIn(Path group) {
      List<List<String>> stat = table(group.resolve("memory.stat"), " ");
      // Version 1 also tells the limit of groups that do not show.
      long most =
          Math.min(
              number(group.resolve(limit)).orElse(Long.MAX_VALUE),
              number(stat, "hierarchical_memory_limit").orElse(Long.MAX_VALUE));
      if (most == Long.MAX_VALUE) {
        return Optional.empty();
      }
      long cache =
          number(stat, subtree + "active_file").orElse(0)
              + number(stat, subtree + "inactive_file").orElse(0);
      long used = Math.max(0, number(group.resolve(usage)).orElse(0) - cache);
      return Optional.of(new FreeMemory(Math.max(0, most - used), "the container"));
    }

    /** A line of {@code mountinfo} ends in a dash, the file system, its source and its options. */
    private boolean isMountedBy(List<String> mount) {
      int dash = mount.indexOf("-");
      return dash > 4
          && mount.size() > dash + 3
          && mount.get(dash + 1).equals(fileSystem)
          && (controller.isEmpty() || listsController(mount.get(dash + 3)));
    }

    private boolean listsController(String names) {
      return List.of(names.split(",", -1)).contains(controller);
    }
  }

  /** Returns the fields of each line, or no lines if the system has no such file. */
  private static List<List<String>> table(Path file, String separator) {
    try {
      // Names of mounts may hold any bytes, and this charset refuses none.
      List<List<String>> table = new ArrayList<>();
      for (String line : Files.readAllLines(file, StandardCharsets.ISO_8859_1)) {
        table.add(List.of(line.split(separator, -1)));
      }
      return table;
    } catch (IOException absent) {
      return List.of();
    }
  }

  /** Returns the number that a file holds, which for no limit is the word {@code max}. */
  private static OptionalLong number(Path file) {
    List<List<String>> table = table(file, " ");
    return table.isEmpty() ? OptionalLong.empty() : firstNumber(table.get(0));
  }

  private static OptionalLong number(List<List<String>> table, String key) {
    for (List<String> line : table) {
      if (line.get(0).equals(key)) {
        return firstNumber(line);
      }
    }
    return OptionalLong.empty();
  }

  /** A number of more digits is version 1's way to say that there is no limit. */
  private static OptionalLong firstNumber(List<String> words) {
    for (String word : words) {
      boolean isNumber = !word.isEmpty() && word.length() <= 18;
      for (int i = 0; i < word.length(); i++) {
        isNumber &= Character.isDigit(word.charAt(i));
      }
      if (isNumber) {
        return OptionalLong.of(Long.parseLong(word));
      }
    }
    return OptionalLong.empty();
  }
}
