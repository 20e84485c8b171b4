package dev.ingot.executor.feed;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.executor.Folder;
import dev.ingot.executor.conf.OnBadLine;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CsvFeedTest {
  private static final String INPUTS = "x: f32[n, 2], item_count: i64[n]";
  private static final List<String> CLEAN =
      List.of("item_count=1200 x=1.136,-2.0", "item_count=3 x=0.5,1234.5");

  private Folder folder;

  @BeforeEach
  void start(@TempDir Path root) {
    folder = new Folder(root);
    folder.job("datafeed_class: 'CsvDataFeed'", "");
    folder.write("feed.conf", "");
    folder.data("a.csv", "");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "x0,x1,item_count\n1.136,-2,1200\n0.5,1234.5,3\n",
        "\uFEFFx0;x1;item_count\r\n1,136;-2;1200\r\n0,5;1234,5;3",
        "sep=;\nx0;x1;item_count\n1,136;\u22122;1.200\n0,5;1.234,5;3,0",
        "x0;x1;item_count\n1.136;-2;1 200\n0.5;1'234.5;3",
        "x0\tx1\titem_count\r1.136\t-2\t1200\r5E-1\t1234.5\t3",
        "\"x0\",\"x1\",\"item_count\"\n\"1,136\",\"-2\",\"1200\"\n\"0,5\",\"1234,5\",\"3\"",
        "x0,x1,item_count\n1.136,-2,\"1,200\"\n0.5,\"1,234.5\",3",
        "\"Sales; May, 2024\",,\n,,\nx0,x1,item_count\n\n1.136,-2,1200\n,,\n0.5,1234.5,3\n,,\n\n",
        "Item Count, X_2 ,Note,X_1\n1200, -2 ,\"a, \"\"b\"\"\nc\",1.136\n3,1234.5,,0.5",
        ",x[0],x[1],ITEM-COUNT,,\n,1.136,-2,1200,,\n,0.5,1234.5,3"
      })
  void readsWhatSpreadsheetsSaveAsTheCleanFile(String text) {
    assertThat(read(INPUTS, text)).isEqualTo(CLEAN);
  }

  @Test
  void readsNamedColumnsKeysAndGzip() {
    folder.write(
        "feed.conf",
        "csv_desc { inputs { name: 'x' columns: ['b', 'a'] } inputs { name: 'image' prefix: 'px' } }");
    Feed feed =
        Reading.feed(folder, "x: f32[n, 2], image: u8[n, 1, k], ids: u64[n, *], ok: bool[n]");
    Path file =
        folder.write("a.csv.gz", "a,b,px1,px2,ids,ok\n1,2,0,255,7 18446744073709551615,TRUE");
    assertThat(Reading.lines(feed, file, OnBadLine.STOP))
        .containsExactly("ids=7,18446744073709551615 image=0,255 ok=1 x=2.0,1.0");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          x0;x1;item_count/1,136;2;3      | a.csv:2: column "x0": "1,136" may be a fraction or in the thousands
          x0;x1;item_count/1;2;3/1.136;2;3 | a.csv:3: column "x0": "1.136" may be a fraction or in the thousands
          x0\tx1\titem_count/1.200\t950\t3 | a.csv:2: column "x0": "1.200" may be a fraction or in the thousands
          x0,x1,item_count/1,2,"1,200"    | a.csv:2: column "item_count": "1,200" may be a fraction
          x0,x1,X1 ,x_1,item count,Item_Count/1,2,3,4,5,6 | a.csv:1: columns 5 and 6 could both be item_count
          Title/x0,x1,count/1,2,3         | a.csv:2: the header has no column item_count for the input item_count: i64[n]; it has "x0", "x1", "count"
          x0,x1,x2,item_count/1,2,3,4     | a.csv:1: the 3 columns from x0 on do not fit the input x: f32[n, 2]
          1,2,3/4,5,6                     | a.csv:1: the header has no column x0
          x0,x1,item_count/1,2,3/1,"2,3/1,2,3 | a.csv:3: a quote is left open
          "x0,x1,item_count               | a.csv:1: a quote is left open
          """)
  void namesWhatIsAmbiguousOrMissingEvenIfBadLinesAreSetAside(String text, String message) {
    assertThat(folder.failure(() -> read(INPUTS, text.replace('/', '\n')))).startsWith(message);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "\uFEFF", "\r\n\r\n", "x0,x1,item_count"})
  void aFileWithoutRowsHasNoExamples(String text) {
    assertThat(read(INPUTS, text)).isEmpty();
  }

  @Test
  void blankRowsDoNotCountAsATitle() {
    assertThat(read("x: f32[n]", "\n".repeat(200) + "x\n1")).containsExactly("x=1.0");
  }

  @Test
  void aDeclaredMarkSettlesAnAmbiguity() {
    folder.write("feed.conf", "csv_desc { decimal_mark: ',' delimiter: ':' }");
    assertThat(read("a: f32[n], b: f32[n]", "a:b\n1,136:1.136"))
        .containsExactly("a=1.136 b=1136.0");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          1,,3          | column "x1": the cell is empty; to read it as NaN, set csv_desc { missing: NAN } in the feed file
          1,N/A,3       | column "x1": expected a number, but found "N/A"; to read it as NaN, set csv_desc { missing: NAN } in the feed file
          1,2-3,3       | column "x1": expected a number, but found "2-3"
          1,12%,3       | column "x1": expected a number, but found "12%"
          1,"0,5",3     | column "x1": "0,5" does not have the decimal mark ".", as "0.5" on line 2 has
          1,2,3.5       | column "item_count": expected an integer, but found "3.5"
          1,2,1.2E+18   | column "item_count": expected an integer, but found "1.2E+18", which a spreadsheet may have rounded
          1,2,9223372036854775808 | column "item_count": 9223372036854775808 is out of the range of i64
          1,5,2,3       | the row has 4 cells, but the header has 3; a number with a comma needs quotes
          1,2           | the row has 2 cells, but the header has 3
          """)
  void aBadRowHasACauseAndLeavesNoTrace(String row, String cause) {
    String good = "item_count=3 x=0.5,2.0";
    assertThat(read(INPUTS, "x0,x1,item_count\n0.5,2,3\n\n" + row + "\n0.5,2,3"))
        .containsExactly(good, "4: " + cause, good);
  }

  @Test
  void tellsARowOfTotalsFromOneThatIsOnlyNamedSo() {
    assertThat(read("x: f32[n]", "firm,x\nShell,2\nTotal,3\nBP,5\nTotal:,10"))
        .containsExactly("x=2.0", "x=3.0", "x=5.0", "5: this is a row of totals, and no example");
  }

  @Test
  void numbersThatCancelMakeNoRowATotal() {
    String rows = "kind,x\nsum,0\n" + "a,1\nb,-1\n".repeat(100) + "a,1\nsum,0.5\n";
    assertThat(read("x: f32[n]", rows)).hasSize(203).allMatch(line -> line.startsWith("x="));
  }

  @Test
  void saysThatAHeaderIsInAnotherEncoding() throws IOException {
    folder.write("feed.conf", "csv_desc { inputs { name: 'x' columns: 'Größe' } }");
    Feed feed = Reading.feed(folder, "x: f32[n]");
    Path file = folder.write("a.csv", "id;GRÖßE\n1;2");
    assertThat(Reading.lines(feed, file, OnBadLine.STOP)).containsExactly("x=2.0");
    Files.writeString(file, "id;Größe\n1;2", StandardCharsets.ISO_8859_1);
    assertThat(folder.failure(() -> Reading.lines(feed, file, OnBadLine.STOP)))
        .endsWith("The file is not UTF-8; save it as CSV UTF-8");
  }

  @Test
  void anEmptyRowInOneColumnIsAMissingValue() {
    assertThat(read("x: f32[n, 1]", "x\n1,5\n\n2\n\n"))
        .containsExactly(
            "x=1.5",
            "3: the row is empty, which in a file of one column is a missing value; csv_desc { missing: NAN } reads it",
            "x=2.0");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          x: f32[n, 2]         | x0,x1/1,2/,       | 1
          x: f32[n, 2]         | x0;x1/1;2/;//;//  | 2
          x: f32[n]            | x/1/""//          | 1
          x: f32[n]            | x/1///            | 0
          x: f32[n, 2]         | x0,x1/1,2///      | 0
          x: f32[n, 2]         | id,x0,x1/a,1,2/,, | 0
          x: f32[n], k: i64[n] | x,k/1,2/,         | 0
          """)
  void aLastRowOfEmptyCellsIsAmbiguousIfItCanBeAnExample(
      String inputs, String text, int ambiguous) {
    folder.write("feed.conf", "csv_desc { missing: NAN }");
    for (String lineEnd : List.of("\n", "\r\n")) {
      List<String> lines = read(inputs, text.replace("/", lineEnd));
      assertThat(lines.get(0)).contains("x=1.0");
      assertThat(lines.subList(1, lines.size()))
          .hasSize(ambiguous)
          .allMatch(line -> line.matches("[35]: empty cells below all data may be an example.*"));
    }
  }

  private List<String> read(String inputs, String text) {
    return Reading.lines(
        Reading.feed(folder, inputs), folder.write("a.csv", text), OnBadLine.SET_ASIDE);
  }
}
