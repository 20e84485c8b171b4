package dev.ingot.compiler.service;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Minutes of use, in JVMs whose heap is resident from the start, so that only a leak can grow. */
@EnabledOnOs(OS.LINUX)
@EnabledIfSystemProperty(named = "ingot.soak", matches = "true")
class SoakTest {
  @TempDir static Path folder;
  private static final List<Path> CLASS_PATH = new ArrayList<>(Service.runtime());

  @BeforeAll
  static void compile() {
    Service.compile().writeJar(folder.resolve("net.jar"));
    CLASS_PATH.add(folder.resolve("net.jar"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"G1", "Z"})
  void servesManyCallersOnFixedThreadsAndMemory(String collector) throws Exception {
    Map<String, Long> figures = soak(collector, "calls", 100_000);
    assertThat(figures)
        .containsEntry("right", 100_000L)
        .containsEntry("earlyThreads", 4L)
        .containsEntry("lateThreads", 4L);
    assertGrowthBelow(3, figures);
  }

  @Test
  void survivesCloseRacingWithCalls() throws Exception {
    assertThat(soak("G1", "races", 1000)).containsEntry("refused", 3000L);
  }

  @ParameterizedTest
  @CsvSource({"cycles, 1000, 10", "settledCycles, 4000, 3", "shapes, 5000, 10"})
  void keepsItsMemory(String scenario, int steps, int percent) throws Exception {
    assertGrowthBelow(percent, soak("G1", scenario, steps));
  }

  private static void assertGrowthBelow(int percent, Map<String, Long> figures) {
    assertThat(figures.get("lateKiB")).isLessThan(figures.get("earlyKiB") * (100 + percent) / 100);
  }

  private static Map<String, Long> soak(String collector, String scenario, int steps)
      throws Exception {
    List<String> flags =
        List.of("-XX:+Use" + collector + "GC", "-Xms128m", "-Xmx128m", "-XX:+AlwaysPreTouch");
    Map<String, Long> figures = new TreeMap<>();
    Service.run(flags, CLASS_PATH, Soak.class, scenario, Integer.toString(steps))
        .lines()
        .filter(line -> line.matches("\\w+=\\d+"))
        .forEach(line -> figures.put(line.split("=")[0], Long.valueOf(line.split("=")[1])));
    System.out.println(scenario + " under " + collector + ": " + figures);
    return figures;
  }
}
