package dev.ingot.compiler.viewer;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.compiler.CompileOptions;
import dev.ingot.compiler.Ingot;
import dev.ingot.compiler.inspect.Format;
import dev.ingot.compiler.inspect.Inspection;
import dev.ingot.compiler.viewer.Page.Abbreviation;
import dev.ingot.compiler.viewer.Page.PageBox;
import dev.ingot.compiler.viewer.Page.Tab;
import dev.ingot.ir.Stage;
import dev.ingot.ir.text.GraphParser;
import dev.ingot.ir.type.Names;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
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
    assertThat(page.stages()).extracting(Tab::drawing).containsExactly(0, 0, 1, 1);
  }

  @Test
  void endsAtTheStageAskedFor() {
    Page page = page(Samples.compile(Samples.BLOCK).upTo(Stage.SIMPLIFIED));
    assertThat(page.stages()).extracting(Tab::name).containsExactly("imported", "simplified");
    assertThat(page.remarks()).isNotEmpty().allMatch(remark -> remark.stage() == 1);
  }

  @Test
  void constantIsABoxOnlyIfItIsAnOutput() {
    List<PageBox> boxes =
        importedBoxes(
            """
            graph g(x: f32[2]) -> (y, shown) {
              param shown: f32[2] = ones
              param hidden: f32[2] = ones
              y = mul(x, hidden)
            }
            """);
    assertThat(boxes).extracting(PageBox::name).containsExactlyInAnyOrder("x", "y", "shown");
  }

  @Test
  void abbreviatesLongSymbolsWithoutTakingAnothersName() {
    Page page =
        page(
            Samples.compile(
                "graph g(x: f32[d0, a_very_long_symbol_indeed]) -> (y) { y = exp(x) }"));
    assertThat(page.abbreviations())
        .containsExactly(new Abbreviation("d1", "a_very_long_symbol_indeed"));
    PageBox input = page.drawings().get(0).boxes().get(0);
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

  @Test
  void stepsReadThroughViewsAndFollowTheEarlierStepsOfTheirNode() {
    Inspection placed =
        Samples.compile(
            """
            graph g(x: f32[4, 8]) -> (y, z) {
              a = softmax(x, axis=1)
              v = reshape(a, shape=[2, 16])
              y = softmax(v, axis=1)
              z = softmax(v, axis=0)
            }
            """);
    Page page =
        page(
            Samples.withSteps(
                placed,
                Samples.step("softmax", "java", List.of("a"), "algorithm: first"),
                Samples.step("softmax", "java", List.of("v", "y"), "view: lists the view"),
                Samples.step("softmax", "java", List.of("z"), "algorithm: reads the view too"),
                Samples.step("reorder", "java", List.of("z"), "layout: copies the output")));
    List<PageBox> boxes = page.drawings().get(page.drawings().size() - 1).boxes();
    assertThat(boxes)
        .extracting(PageBox::reads)
        .containsExactly(List.of(), List.of(0), List.of(1), List.of(1), List.of(3));
    assertThat(boxes)
        .filteredOn(PageBox::output)
        .extracting(PageBox::name)
        .containsExactly("step 2", "step 4");
  }

  @Test
  void rewordsOnlyWholeValuesInBackquotesAndTellsNamesakesApart() {
    NodeNames names =
        new NodeNames(
            List.of(
                GraphParser.parse(
                    """
                    graph g(x: f32[2]) -> (c) {
                      a = exp(x) as one
                      %1$s = exp(a) as twin
                      c = exp(%1$s) as twin
                    }
                    """
                        .formatted(Names.print("a`b")))));
    assertThat(names.reword("a `a` reads `x`, `gone`, `a`b` and `c` `"))
        .isEqualTo("a `one` reads `x`, `gone`, `twin` (`a`b`) and `twin` (`c`) `");
  }

  private static List<PageBox> importedBoxes(String graph) {
    return page(Samples.compile(graph)).drawings().get(0).boxes();
  }

  private static Page page(Inspection inspection) {
    return PageBuilder.build(
        inspection.graphs(),
        inspection.remarks(),
        inspection.folded(),
        inspection.notices(),
        inspection.plannedStage(),
        List.of());
  }
}
