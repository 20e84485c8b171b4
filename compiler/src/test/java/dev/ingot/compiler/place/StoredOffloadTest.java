package dev.ingot.compiler.place;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.compiler.CompileOptions;
import dev.ingot.compiler.Ingot;
import dev.ingot.compiler.golden.GoldenFile;
import dev.ingot.compiler.inspect.Format;
import dev.ingot.compiler.inspect.Inspection;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Release 0.1 spelled out an offload as syncs, in the graphs and golden files that it wrote. */
class StoredOffloadTest {
  private static final String GRAPH =
      """
      graph g(x: f32[n, 16]) -> (y) {
        param w: f32[16, 16] = glorot(seed=1)
        %s
      }
      """;
  private static final String PLAIN = "y = linear(x, w)";
  private static final String FROM_DISK =
      """
      init {
        w.disk = sync(w) @disk
      }
      w.host = sync(w.disk) @host
      """;
  private static final String ON_GPU =
      """
      w.cuda = sync(%s) @cuda:0
      x.cuda = sync(x) @cuda:0
      y.cuda = linear(x.cuda, w.cuda) @cuda:0
      y = sync(y.cuda) @host""";

  @ParameterizedTest
  @CsvSource({"cpu, true", "cuda, true", "cuda, false"})
  void aGraphCompilesAsIfItHadNone(String target, boolean disk) {
    String source = disk ? "w.host" : "w";
    String work = target.equals("cpu") ? "y = linear(x, w.host)" : ON_GPU.formatted(source);
    CompileOptions options = CompileOptions.defaults().withTarget(target);
    Inspection stored =
        Ingot.compile("g.ir", GRAPH.formatted((disk ? FROM_DISK : "") + work), options)
            .inspection();

    assertThat(Format.IR.render(stored))
        .isEqualTo(
            Format.IR.render(Ingot.compile("g.ir", GRAPH.formatted(PLAIN), options).inspection()));
    assertThat(stored.notices()).singleElement().asString().contains("--offload");
  }

  @Test
  void aGoldenFileShowsThemAsADiffAndIsUpdated(@TempDir Path folder) throws IOException {
    Files.writeString(
        folder.resolve("disk.json"),
        """
        {"offload_param": {"device": "nvme", "nvme_path": "scratch", "max_in_cpu": 0}}""");
    Path file =
        Files.writeString(
            folder.resolve("g.golden"),
            "--- options\n--offload disk.json\n--- graph\n"
                + GRAPH.formatted(PLAIN)
                + "--- expect placed\n"
                + GRAPH.formatted(FROM_DISK + "y = linear(x, w.host)")
                + "--- expect planned\n");
    GoldenFile.Result result = GoldenFile.read(file).run(CompileOptions.defaults());
    assertThat(result.diff().orElseThrow()).contains("-w.host = sync(w.disk) @host");

    result.update();
    assertThat(file).content().contains("sync by disk").doesNotContain("@disk");
    assertThat(GoldenFile.read(file).run(CompileOptions.defaults()).diff()).isEmpty();
    assertThat(folder.resolve("scratch")).doesNotExist();
  }
}
