package dev.ingot.executor.score;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.executor.Folder;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Scoring tables that have ids, text and gaps, into files for a spreadsheet. */
class CsvResultsTest {
  private static final String CSV = "datafeed_class: 'CsvDataFeed' ";

  @TempDir Path root;
  private Folder folder;

  @BeforeEach
  void writeFiles() {
    folder = new Folder(root);
    folder.write("feed.conf", "csv_desc { missing: NAN }");
    folder.write("model.ir", "graph g(x: f32[n, 2]) -> (y) {\n y = neg(x)\n}");
  }

  private String score(String base, String score, String data) {
    folder.job(CSV + base, score);
    folder.data("a", data);
    folder.run();
    return folder.read("out/a");
  }

  @Test
  void writesAHeaderAndTheKeptColumnsFirst() {
    String data = "x0,Note,x1,ID\n1,\"a, \"\"b\"\"\",2,007\n3,,4,é\n";

    assertThat(score("", "format: CSV keep: 'id' keep: 'Note'", data))
        .isEqualTo("id,Note,y_0,y_1\n007,\"a, \"\"b\"\"\",-1.0,-2.0\né,,-3.0,-4.0\n");
    assertThat(score("", "keep: 'id'", data)).isEqualTo("007\t-1.0\t-2.0\né\t-3.0\t-4.0\n");
    assertThat(score("", "format: CSV", "")).isEqualTo("y_0,y_1\n");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          =1+1      | '=1+1      | '=1+1
          @SUM(A1)  | '@SUM(A1)  | '@SUM(A1)
          -2+3      | '-2+3      | '-2+3
          -2.5      | -2.5       | -2.5
          " =1"     | ' =1       | ' =1
          "a\t=1"   | "a\t=1"    | a =1
          -E5       | '-E5       | '-E5
          -         | -          | -
          "a,=1"    | "a,=1"     | a,'=1
          a;=1      | "a;=1"     | a;'=1
          "a,-1,b"  | "a,-1,b"   | a,-1,b
          "a;-1,2+b"| "a;-1,2+b" | a;'-1,2+b
          \"""=1\""" | \"""=1\""" | '"=1"
          """)
  void keepsTheUsersTextFromBeingAFormula(String cell, String inCsv, String betweenTabs) {
    String data = "id,x0,x1\n" + cell + ",1,2\n";

    assertThat(score("", "format: CSV keep: 'id'", data)).endsWith("\n" + inCsv + ",-1.0,-2.0\n");
    assertThat(score("", "keep: 'id'", data)).isEqualTo(betweenTabs + "\t-1.0\t-2.0\n");
  }

  @Test
  void givesABadLineItsIdAndEmptyValuesWhateverTheirNumber() {
    folder.write("model.ir", "graph g(x: f32[n, k]) -> (y) {\n y = neg(x)\n}");

    assertThat(
            score(
                "on_bad_line: SET_ASIDE", "format: CSV keep: 'id'", "id,x0,x1\n=A,1,z\nB\nC,1,2\n"))
        .isEqualTo("id,y_0,y_1\n'=A,,\n\"\",,\nC,-1.0,-2.0\n");
    assertThat(folder.read("out/_set_aside/a")).contains("\t'=A,1,z\n");
  }

  @Test
  void leavesNoFormulaInAnyColumnOfALineThatIsSetAside() {
    score("on_bad_line: SET_ASIDE", "", "id,x0,x1,note\nA,-1,=B1,\"=SUM(1,2)\"\n");

    assertThat(folder.read("out/_set_aside/a")).endsWith("\tA,-1,'=B1,'\"=SUM(1,2)\"\n");
  }

  @Test
  void readsMissingValuesAsNanOnlyIfAsked() {
    String data = "x0,x1\n,NaN\n,\n\nNA,1\nNaN,\n\n";

    assertThat(score("", "", data)).isEqualTo("NaN\tNaN\nNaN\tNaN\nNaN\t-1.0\nNaN\tNaN\n");
    folder.write("feed.conf", "");
    assertThat(folder.failure(folder::run))
        .isEqualTo(
            "a:2: column \"x0\": the cell is empty; to read it as NaN, set csv_desc { missing: NAN } in the feed file");
  }

  @Test
  void makesACallForEachExampleOfAModelWithoutBatches() {
    folder.write("model.ir", "graph g(x: f32[3], s: f32[]) -> (y) {\n y = mul(x, s)\n}");

    assertThat(score("", "format: CSV batched: false", "x0,x1,x2,s\n1,2,3,2\n4,5,6,0\n"))
        .isEqualTo("y_0,y_1,y_2\n2.0,4.0,6.0\n0.0,0.0,0.0\n");
  }

  @Test
  void findsARowOfTotalsThatHasGaps() {
    assertThat(folder.failure(() -> score("", "", "id,x0,x1\nA,1,2\nB,,3\nTotal,,5\n")))
        .isEqualTo("a:4: this is a row of totals, and no example");
  }

  @Test
  void feedsTextAndNamesColumnsByTheirClasses() throws IOException {
    folder.write(
        "model.ir",
        """
        graph g(x: f32[n, 2], city: string[n]) -> (label, p) {
          param cities: string[2] = ["1,5", "Köln"]
          label = index_of(city, cities)
          p = name_classes(x, cities)
        }
        """);

    assertThat(
            score(
                "", "format: CSV keep: 'label'", "label,city,x0,x1\n1,\"1,5\",0.5,2\n0,Köln,3,4\n"))
        .isEqualTo("label,output_label,\"p_1,5\",p_Köln\n1,0,0.5,2.0\n0,1,3.0,4.0\n");
    Files.writeString(
        folder.path("a"), "label,city,x0,x1\n0,Köln,3,4\n", StandardCharsets.ISO_8859_1);
    assertThat(folder.failure(folder::run)).endsWith("is not UTF-8; save the file as CSV UTF-8");
  }

  @Test
  void keepsAnUnusedSlotAndNamesAColumnThatIsNotThere() {
    assertThat(folder.failure(() -> score("", "keep: 'id'", "x0,x1\n1,2\n")))
        .isEqualTo("a:1: the header has no column id to keep; it has \"x0\", \"x1\"");

    folder.write("feed.conf", Folder.FEED);
    folder.job("", "format: CSV keep: 'row'");
    folder.data("a", "1 0 2 17 18446744073709551615 2 1 2\n");
    folder.run();
    assertThat(folder.read("out/a")).isEqualTo("row,y_0,y_1\n17 18446744073709551615,-1.0,-2.0\n");
  }
}
