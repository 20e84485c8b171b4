package dev.ingot.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The files here are UTF-8, except that each {@code ~} is saved as Latin-1's byte for é. */
class BadBytesTest extends CommandLines {
  private static final String GRAPH =
      "graph g(größe: f32[n, 1]) -> (y) {\n  y = abs(größe) # caf~\n}\n";

  @BeforeEach
  void saveFiles() throws IOException {
    save("g.ir", GRAPH);
    save("r.pat", "# caf~\nrule négatif: abs(x) => neg(x)\n");
    save("o.json", "{\"note\": \"caf~\",\n\"offload_param\": {\"nvme_path\": \"swap\"}}");
    save("files.list", "\ndata.csv\n");
    save("data.csv", "größe,caf~\n-2,th~\n");
    save(
        "job.conf",
        """
        base_param { filelist: "files.list" datafeed_class: "CsvDataFeed" init_prog_file: "g.ir" }
        score { outputs: "y" path: "#out" } # "caf~"
        """);
  }

  @Test
  void doNoHarmInCommentsOrInWhatIsUnused() {
    assertThat(ingot("inspect @/g.ir --patterns @/r.pat --offload @/o.json").out())
        .contains("neg(`größe`)");
    assertThat(ingot("job @/job.conf").status()).isZero();
    assertThat(folder.resolve("#out/data.csv")).content().startsWith("2");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          inspect @/g.ir                    | g.ir       | y = abs   | y~ = abs
          inspect @/g.ir                    | g.ir       | y = abs   | `z~` = neg(größe) y = abs
          inspect @/g.ir --patterns @/r.pat | r.pat      | négatif   | n~gatif
          inspect @/g.ir --offload @/o.json | o.json     | swap      | sw~p
          job @/job.conf                    | job.conf   | out"      | out~"
          job @/job.conf                    | files.list | data      | d~ta
          """)
  void areErrorsAtTheirLineInNamesAndPaths(String command, String file, String good, String bad)
      throws IOException {
    String text = Files.readString(folder.resolve(file), ISO_8859_1);
    Files.writeString(folder.resolve(file), text.replace(bytes(good), bytes(bad)), ISO_8859_1);
    Result result = ingot(command);
    assertThat(result.err()).contains(file + ":2:", "save the file as UTF-8");
    assertThat(result.status()).isEqualTo(2);
  }

  @Test
  void stayInTheCommentsOfAnUpdatedGoldenFile() throws IOException {
    String start = "# caf~ für dich\n--- graph\n" + GRAPH;
    Path file = save("t.golden", start);
    assertThat(ingot("golden @/t.golden --update").status()).isZero();
    assertThat(file)
        .content(ISO_8859_1)
        .startsWith(bytes(start + "--- expect fused\ngraph g(`größe`"));
    save("t.golden", "--- model\ng~.ir\n");
    assertThat(ingot("golden @/t.golden").err()).contains("t.golden:2: a byte here is not UTF-8");
  }

  @Test
  void areNotTakenForTheCharactersThatLookLikeThem() throws IOException {
    save("g.ir", "graph g(`\uFFFD \uD83D\uDCFF`: f32[]) -> (y) { y = abs(`\uFFFD \uD83D\uDCFF`) }");
    assertThat(ingot("inspect @/g.ir").status()).isZero();
  }

  /** The conversion is the one that the changelog gives. */
  @ParameterizedTest
  @ValueSource(strings = {"windows-1252", "UTF-16LE"})
  void aFileWhoseEncodingWasGuessedOpensOnceItIsConverted(Charset old) throws IOException {
    Path file = Files.writeString(folder.resolve("g.ir"), GRAPH, old);
    assertThat(ingot("inspect @/g.ir").err()).contains("g.ir:", "save the file as UTF-8");
    Files.writeString(file, Files.readString(file, old), UTF_8);
    assertThat(ingot("inspect @/g.ir").out()).contains("abs(`größe`)");
  }

  private Path save(String name, String text) throws IOException {
    return Files.writeString(folder.resolve(name), bytes(text), ISO_8859_1);
  }

  /** Returns the bytes to save, each as one character. */
  private static String bytes(String text) {
    return new String(text.getBytes(UTF_8), ISO_8859_1).replace('~', 'é');
  }
}
