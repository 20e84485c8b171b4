package dev.ingot.distribution;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.distribution.Installation.Result;
import dev.ingot.runtime.dnnl.OneDnnFiles;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ArchiveTest {
  private static Installation core;
  private static Installation whole;

  @BeforeAll
  static void unpack(@TempDir Path folder) throws Exception {
    core = new Installation(folder);
    whole = new Installation(folder);
    for (String command : List.of("classpath --target cuda", "classpath --spark", "serve")) {
      String advice = whole.run("ingot " + command).err().split("Install it with: ", 2)[1];
      whole.output("cd \"$ARCHIVES\" && " + advice);
    }
  }

  @Test
  void tellsItsVersion() throws Exception {
    assertThat(core.output("ingot --version")).isEqualTo("ingot " + Installation.VERSION + "\n");
  }

  @Test
  void holdsTheManualAndTheChangelog() {
    assertThat(Stream.of("README.md", "CHANGELOG.md", "docs/install.md").map(core.root()::resolve))
        .allMatch(Files::isRegularFile);
  }

  @Test
  void holdsEachFileThatTheManualLinksTo() throws Exception {
    Pattern link = Pattern.compile("]\\((?!https:)([^#)]+)");
    try (Stream<Path> files = Files.walk(core.root())) {
      List<Path> targets = new ArrayList<>();
      for (Path page : files.filter(file -> file.toString().endsWith(".md")).toList()) {
        link.matcher(Files.readString(page))
            .results()
            .forEach(found -> targets.add(page.resolveSibling(found.group(1))));
      }
      assertThat(targets).isNotEmpty().allMatch(Files::exists);
    }
  }

  @Test
  void compilesASampleThatRunsOnThePrintedClassPath() throws Exception {
    String edges =
        core.output(
            """
            ingot compile "$ROOT/samples/edges.ir" -o edges.jar --class demo.Edges >&2
            cat >App.java <<END
            class App {
              public static void main(String[] args) {
                try (demo.Edges edges = demo.Edges.load()) {
                  var step = dev.ingot.tensor.Tensor.of(new float[] {0, 0, 0, 1}, 1, 1, 1, 4);
                  System.out.print(java.util.Arrays.toString(edges.run(step).toFloatArray()));
                }
              }
            }
            END
            "$JAVA_HOME/bin/java" $INGOT_JAVA_OPTS -cp "edges.jar:$(ingot classpath)" App.java
            """);
    assertThat(edges).isEqualTo("[0.0, 0.0, 4.0, 4.0]");
  }

  /** JIT kernels are off, so that oneDNN's native jars must be found on the module path. */
  @Test
  void runsAModelInAUsersModuleThatOpensNothing() throws Exception {
    Result result =
        core.run(
            """
            mkdir -p modular/src/app && cd modular
            cat >net.ir <<END
            graph net(x: f32[1, 4, 2, 2, 2]) -> (y) {
              param w: f32[2, 2, 2, 2, 2] = ones
              y = conv(x, w, groups=2)
            }
            END
            ingot compile net.ir -o net.jar --class app.Net >/dev/null 2>&1
            mkdir classes && (cd classes && "$JAVA_HOME/bin/jar" -xf ../net.jar app)
            echo 'module app { requires dev.ingot.runtime; }' >src/module-info.java
            cat >src/app/App.java <<END
            package app;
            public class App {
              public static void main(String[] args) {
                float[] x = new float[32];
                java.util.Arrays.fill(x, 16, 32, 1);
                try (Net net = Net.load()) {
                  var y = net.run(dev.ingot.tensor.Tensor.of(x, 1, 4, 2, 2, 2));
                  System.out.print(java.util.Arrays.toString(y.toFloatArray()));
                }
                // Decoding needs java.desktop, which the runtime requires only where it is present.
                try {
                  dev.ingot.tensor.ImageInput.decode(java.nio.file.Path.of("net.ir"));
                } catch (dev.ingot.tensor.IngotException noPicture) {
                  System.out.print(" refused");
                }
              }
            }
            END
            modules=$(ingot classpath)
            "$JAVA_HOME/bin/javac" -J$INGOT_JAVA_OPTS -p "$modules" -d classes src/*.java src/app/*.java
            "$JAVA_HOME/bin/jar" -cf app.jar -C classes .
            XDG_CACHE_HOME=$PWD/cache "$JAVA_HOME/bin/java" $INGOT_JAVA_OPTS -Dingot.routines=false \\
              -p "app.jar:$modules" -m app/app.App
            ls cache/ingot/dnnl-*/complete >/dev/null
            """);
    assertThat(result.out()).as(result.err()).isEqualTo("[0.0, 16.0] refused");
    assertThat(result.status()).as(result.err()).isZero();
    assertThat(result.err()).doesNotContain("oneDNN");
  }

  @Test
  void printsTheClassPathOfAnotherPlatformOnceItsArchiveIsUnpacked() throws Exception {
    String other = OneDnnFiles.platform().equals("macosx-arm64") ? "linux-arm64" : "macosx-arm64";
    String command = "ingot classpath --platform " + other;
    assertThat(core.run(command).err()).contains("no libraries for " + other);
    whole.output(
        "tar -xzf \"$ARCHIVES/%s\" --strip-components=1 -C \"$ROOT\""
            .formatted(Installation.archive(other)));
    assertThat(whole.output(command).strip().split(":"))
        .filteredOn(jar -> jar.matches(".*/[^/]*(linux|macosx|windows)[^/]*"))
        .hasSize(3)
        .allMatch(jar -> jar.endsWith(other + ".jar"));
  }

  @Test
  void scoresASampleJob() throws Exception {
    core.output("ingot job \"$ROOT/samples/flowers/score.conf\"");
    assertThat(core.root().resolve("samples/target/scores")).isNotEmptyDirectory();
  }

  @Test
  void keepsTheCompilerAndTheOptionalPartsFromAModelsClassPath() throws Exception {
    assertThat(core.output("ingot classpath").strip().split(":"))
        .allMatch(jar -> Path.of(jar).startsWith(core.root()))
        .noneMatch(jar -> jar.matches(".*/(antlr|jgrapht|protobuf|jcuda|ingot-compiler)[^/]*"));
    assertThat(jars(core)).noneMatch(jar -> jar.matches(".*(cuda|ignite|spark).*"));
  }

  @ParameterizedTest
  @CsvSource({
    "ingot comp, compile completion",
    "ingot inspect --wh, --why",
    "ingot table shr, shrink"
  })
  void completesInBash(String line, String expected) throws Exception {
    String offered =
        core.output(
            """
            set +e
            source "$ROOT/completion/ingot.sh"
            COMP_LINE='%s'
            COMP_WORDS=($COMP_LINE) COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
            [[ $(complete -p ingot) =~ -F\\ ([^ ]+) ]] && "${BASH_REMATCH[1]}"
            echo ${COMPREPLY[@]}
            """
                .formatted(line));
    assertThat(offered.strip()).isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource({
    "run model.ir --target cuda, cuda",
    "check folder --target=cuda:1, cuda",
    "job score.conf --spark local, spark",
    "serve, ignite",
    "table statistics --servers=127.0.0.1:47500, ignite",
    "job servers.conf, ignite"
  })
  void namesThePartThatIsMissing(String command, String part) throws Exception {
    Result result = core.run("echo 'servers {}' >servers.conf; ingot " + command);
    assertThat(result.status()).isEqualTo(2);
    assertThat(result.err()).hasLineCount(1).contains("tar -xzf ingot-" + part + "-");
  }

  @Test
  void needsNoPartForAJobThatOnlyMentionsServers() throws Exception {
    Result result =
        core.run(
            "echo 'data_feed_file: \"#/servers/a\" # servers {}' >local.conf; ingot job local.conf");
    assertThat(result.err()).contains("local.conf").doesNotContain("optional part");
  }

  @Test
  void givesHelpWithoutThePart() throws Exception {
    assertThat(core.output("ingot serve --help")).contains("--listen");
  }

  @Test
  void findsThePartsOnceInstalled() throws Exception {
    assertThat(whole.output("ingot classpath --target cuda"))
        .contains("/ingot-runtime-cuda-", "/jcuda-natives-", "/dnnl-");
    assertThat(whole.output("ingot classpath --spark"))
        .startsWith(whole.root() + "/lib/spark/ingot-spark-")
        .contains("/ingot-cli-", "/dnnl-");
    assertThat(whole.root().resolve("lib/ignite"))
        .isDirectoryContaining("glob:**/ignite-core-*.jar")
        .isDirectoryContaining("glob:**/jvm.options");
  }

  @ParameterizedTest
  @CsvSource({"''", "SPARK_HOME=."})
  void asksForAnInstallationOfSpark(String setting) throws Exception {
    Result result = whole.run(setting + " ingot job score.conf --spark local");
    assertThat(result.status()).isEqualTo(2);
    assertThat(result.err()).hasLineCount(1).contains("SPARK_HOME");
  }

  @Test
  void refusesAnOldJava() throws Exception {
    Result result =
        core.run(
            """
            mkdir -p old/bin && cp "$JAVA_HOME/bin/java" old/bin
            echo 'JAVA_VERSION="11.0.2"' >old/release
            JAVA_HOME=old ingot --version
            """);
    assertThat(result.status()).isEqualTo(2);
    assertThat(result.err()).contains("17 or later", "11.0.2");
  }

  @Test
  void theNoticeNamesExactlyTheJarsOfOthers() throws Exception {
    String notice = Files.readString(whole.root().resolve("THIRD-PARTY.md"));
    List<String> named =
        Pattern.compile("(?m)^\\|[^|]*\\| (`.*`) \\|")
            .matcher(notice)
            .results()
            .flatMap(row -> Stream.of(row.group(1).replace("`", "").split(", ")))
            .toList();
    assertThat(jars(whole).stream().map(jar -> jar.replaceFirst("-\\d.*", "")).distinct())
        .filteredOn(library -> !library.startsWith("ingot-"))
        .containsExactlyInAnyOrderElementsOf(named);
  }

  private static List<String> jars(Installation installation) throws Exception {
    try (Stream<Path> files = Files.walk(installation.root())) {
      return files
          .map(file -> file.getFileName().toString())
          .filter(name -> name.endsWith(".jar"))
          .toList();
    }
  }
}
