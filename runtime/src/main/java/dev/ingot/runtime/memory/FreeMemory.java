package dev.ingot.runtime.memory;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.Stream;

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
    List<FreeMemory> bounds = new ArrayList<>(List.of(ofMachine(root)));
    for (Cgroups version : VERSIONS) {
      version.groups(root).forEach(group -> version.freeIn(group).ifPresent(bounds::add));
    }
    return bounds.stream().min(Comparator.comparingLong(FreeMemory::bytes)).orElseThrow();
  }

  private static FreeMemory ofMachine(Path root) {
    List<List<String>> info = table(root.resolve("proc/meminfo"), " +");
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
    List<Path> groups(Path root) {
      Optional<Path> own =
          table(root.resolve("proc/self/cgroup"), ":").stream()
              .filter(line -> line.size() >= 3 && listsController(line.get(1)))
              .map(line -> Path.of(String.join(":", line.subList(2, line.size()))))
              .findFirst();
      List<Path> groups = new ArrayList<>();
      for (List<String> mount : table(root.resolve("proc/self/mountinfo"), " ")) {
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
      return groups.stream().distinct().toList();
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
      return Files.readAllLines(file, StandardCharsets.ISO_8859_1).stream()
          .map(line -> List.of(line.split(separator, -1)))
          .toList();
    } catch (IOException absent) {
      return List.of();
    }
  }

  /** Returns the number that a file holds, which for no limit is the word {@code max}. */
  private static OptionalLong number(Path file) {
    return firstNumber(table(file, " ").stream().map(line -> line.get(0)));
  }

  private static OptionalLong number(List<List<String>> table, String key) {
    return firstNumber(
        table.stream()
            .filter(line -> line.size() > 1 && line.get(0).equals(key))
            .map(line -> line.get(1)));
  }

  /** A number of more digits is version 1's way to say that there is no limit. */
  private static OptionalLong firstNumber(Stream<String> words) {
    return words.filter(word -> word.matches("\\d{1,18}")).mapToLong(Long::parseLong).findFirst();
  }
}
