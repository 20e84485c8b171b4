package dev.ingot.compiler.viewer;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.compiler.CompileOptions;
import dev.ingot.compiler.Ingot;
import dev.ingot.compiler.inspect.Format;
import dev.ingot.compiler.inspect.Inspection;
import dev.ingot.compiler.viewer.Page.Abbreviation;
import dev.ingot.compiler.viewer.Page.Box;
import dev.ingot.compiler.viewer.Page.Step;
import dev.ingot.ir.Stage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ViewerTest {
  @Test
  void sameModelGivesSamePage() {
    assertThat(Format.HTML.render(Samples.compile(Samples.tower(20))))
        .isEqualTo(Format.HTML.render(Samples.compile(Samples.tower(20))));
  }

  @Test
  void stageThatChangesNothingSharesItsDrawing() {
    Page page = page(Samples.compile(Samples.tower(2)));
    assertThat(page.stages()).extracting(Step::drawing).containsExactly(0, 0, 1, 1);
  }

  @Test
  void endsAtTheStageAskedFor() {
    Page page = page(Samples.compile(Samples.BLOCK).upTo(Stage.SIMPLIFIED));
    assertThat(page.stages()).extracting(Step::name).containsExactly("imported", "simplified");
    assertThat(page.remarks()).isNotEmpty().allMatch(remark -> remark.stage() == 1);
  }

  @Test
  void constantIsABoxOnlyIfItIsAnOutput() {
    List<Box> boxes =
        importedBoxes(
            """
            graph g(x: f32[2]) -> (y, shown) {
              param shown: f32[2] = ones
              param hidden: f32[2] = ones
              y = mul(x, hidden)
            }
            """);
    assertThat(boxes).extracting(Box::name).containsExactlyInAnyOrder("x", "y", "shown");
  }

  @Test
  void abbreviatesLongSymbolsWithoutTakingAnothersName() {
    Page page =
        page(
            Samples.compile(
                "graph g(x: f32[d0, a_very_long_symbol_indeed]) -> (y) { y = exp(x) }"));
    assertThat(page.abbreviations())
        .containsExactly(new Abbreviation("d1", "a_very_long_symbol_indeed"));
    Box input = page.drawings().get(0).boxes().get(0);
    assertThat(input.face().type()).isEqualTo("f32[d0, d1]");
    assertThat(input.type()).isEqualTo("f32[d0, a_very_long_symbol_indeed]");
  }

  @Test
  void namesFilesButNotTheirFolders(@TempDir Path folder) throws IOException {
    Path file = Files.writeString(folder.resolve("block.ir"), Samples.BLOCK);
    Path rules =
        Files.writeString(folder.resolve("own.pat"), "rule ints: abs(x) => cast(x, type=\"i64\")");
    CompileOptions options = CompileOptions.defaults().withPatterns(rules);
    assertThat(Format.HTML.render(Ingot.compile(file, options).inspection()))
        .contains("\"block.ir:4:", "\"own.pat:1\"", "\"own.pat:1: rule ints matches")
        .doesNotContain(folder.getFileName().toString());
  }

  private static List<Box> importedBoxes(String graph) {
    return page(Samples.compile(graph)).drawings().get(0).boxes();
  }

  private static Page page(Inspection inspection) {
    return PageBuilder.build(
        inspection.graphs(),
        inspection.remarks(),
        inspection.folded(),
        inspection.notices(),
        Map.of());
  }
}
