package dev.ingot.runtime.memory;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Reads the files of made-up systems, as Linux lays them out. */
class FreeMemoryTest {
  private static final FreeMemory MACHINE = new FreeMemory(9000 << 10, "this machine");
  private static final String NO_LIMIT = "9223372036854771712";

  @TempDir Path root;

  @BeforeEach
  void describeTheMachine() throws IOException {
    write(
        "proc/meminfo",
        "MemTotal:   20000 kB",
        "MemFree:      100 kB",
        "MemAvailable:   8000 kB",
        "SwapFree:    1000 kB");
  }

  @Test
  void countsWhatTheMachineCanFreeOrSwap() {
    assertThat(FreeMemory.under(root)).isEqualTo(MACHINE);
  }

  @Test
  void knowsNoBoundOnOtherSystems() {
    assertThat(FreeMemory.under(root.resolve("elsewhere")).bytes()).isEqualTo(Long.MAX_VALUE);
  }

  @Test
  void takesTheFileCacheOfAContainerAsFree() throws IOException {
    mountVersion2("/");
    group2("", "5000", 4900);
    write("sys/fs/cgroup/memory.stat", "file 3500", "active_file 1000", "inactive_file 2000");
    assertThat(FreeMemory.under(root)).isEqualTo(container(3100));
  }

  @Test
  void takesTheTightestOfTheGroupsAroundTheProcess() throws IOException {
    mountVersion2("/pods/pod:1/app");
    group2("pods", "9000", 1000);
    group2("pods/pod:1", "5000", 4000);
    group2("pods/pod:1/app", "max", 500);
    group2("pods/other", "10", 0);
    assertThat(FreeMemory.under(root)).isEqualTo(container(1000));
  }

  @Test
  void prefersTheMachineIfItHasLessThanTheContainer() throws IOException {
    mountVersion2("/");
    group2("", "99999999999", 0);
    assertThat(FreeMemory.under(root)).isEqualTo(MACHINE);
  }

  @Test
  void findsAGroupOfVersion1ThatIsTheTopOfItsMount() throws IOException {
    mountVersion1("/docker/abc", "/docker/abc");
    group1("", "5000", "5000");
    assertThat(FreeMemory.under(root)).isEqualTo(container(2500));
  }

  @Test
  void takesTheLimitOfVersion1FromAGroupThatDoesNotShow() throws IOException {
    mountVersion1("/pod/app", "/pod/app");
    group1("", NO_LIMIT, "4000");
    assertThat(FreeMemory.under(root)).isEqualTo(container(1500));
  }

  @Test
  void ignoresAGroupOfVersion1WithoutALimit() throws IOException {
    mountVersion1("/", "/service");
    group1("service", NO_LIMIT, NO_LIMIT);
    assertThat(FreeMemory.under(root)).isEqualTo(MACHINE);
    group1("service", "1000", "1000");
    assertThat(FreeMemory.under(root)).isEqualTo(container(0));
  }

  private static FreeMemory container(long bytes) {
    return new FreeMemory(bytes, "the container");
  }

  private void mountVersion2(String own) throws IOException {
    write("proc/self/cgroup", "0::" + own);
    write(
        "proc/self/mountinfo",
        "20 1 0:5 / /proc rw - proc proc rw",
        "30 1 0:9 / /sys/fs/cgroup ro shared:4 - cgroup2 cgroup rw,nsdelegate");
  }

  private void group2(String name, String limit, long usage) throws IOException {
    write("sys/fs/cgroup/" + name + "/memory.max", limit);
    write("sys/fs/cgroup/" + name + "/memory.current", String.valueOf(usage));
  }

  private void mountVersion1(String shown, String own) throws IOException {
    write("proc/self/cgroup", "5:cpu,cpuacct:/other", "4:memory:" + own, "0::/");
    write(
        "proc/self/mountinfo",
        "30 1 0:8 / /sys/fs/cgroup/cpu ro - cgroup cgroup rw,cpu,cpuacct",
        "31 1 0:9 " + shown + " /sys/fs/cgroup/memory ro - cgroup cgroup rw,memory");
  }

  /** Writes a group that uses 2,500 bytes besides its file cache. */
  private void group1(String name, String limit, String hierarchicalLimit) throws IOException {
    String folder = "sys/fs/cgroup/memory/" + name;
    write(folder + "/memory.limit_in_bytes", limit);
    write(folder + "/memory.usage_in_bytes", "3000");
    write(
        folder + "/memory.stat",
        "inactive_file 7",
        "hierarchical_memory_limit " + hierarchicalLimit,
        "total_inactive_file 400",
        "total_active_file 100");
  }

  private void write(String name, String... lines) throws IOException {
    Path file = root.resolve(name);
    Files.createDirectories(file.getParent());
    Files.writeString(file, String.join("\n", lines) + "\n");
  }
}
