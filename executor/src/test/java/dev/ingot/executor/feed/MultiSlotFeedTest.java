package dev.ingot.executor.feed;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.executor.Folder;
import dev.ingot.executor.conf.OnBadLine;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class MultiSlotFeedTest {
  private static final String INPUTS = "ids: u64[n, *], x: f32[n, 2], token: i32[n]";
  private static final String FEED =
      """
      multi_slot_desc {
        slots { name: "ids" type: "uint64" is_used: true }
        slots { name: "skip" type: "float" }
        slots { name: "x" type: "float" is_dense: true is_used: true shape: -1 shape: 2 }
        slots { name: "token" type: "uint64" is_used: true }
      }
      """;
  private static final String GOOD = "2 17 18446744073709551615 1 0.5 2 1 -2.5 1 7";
  private static final String READ = "ids=17,18446744073709551615 token=7 x=1.0,-2.5";

  private Folder folder;

  @BeforeEach
  void start(@TempDir Path root) {
    folder = new Folder(root);
    folder.write("feed.conf", FEED);
    folder.data("a", "");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "%s\n%s\n",
        "%s\n%s",
        "%s\r\n%s\r\n",
        "%s\r%s\r",
        "\uFEFF%s\n%s\n",
        " %s \t\n\t%s\n\n \n"
      })
  void readsLinesHoweverTheyEnd(String layout) {
    assertThat(read("a", layout.formatted(GOOD, GOOD))).containsExactly(READ, READ);
  }

  @Test
  void readsUtf16() throws IOException {
    Path file = Files.writeString(folder.path("a"), "\uFEFF" + GOOD, StandardCharsets.UTF_16LE);
    assertThat(Reading.lines(Reading.feed(folder, INPUTS), file, OnBadLine.STOP))
        .containsExactly(READ);
  }

  @Test
  void findsEveryLineAcrossBlocks() {
    // A block has 65,536 bytes, so with one of these paddings it ends between CR and LF.
    int length = GOOD.length() + 2;
    for (int padding = 0; padding < 3; padding++) {
      String text = " ".repeat(65_536 % length + padding) + (GOOD + "\r\n").repeat(1500);
      assertThat(read("a", text)).hasSize(1500).containsOnly(READ);
    }
    String wide = "40000" + " 12345".repeat(40_000) + " 1 0 2 0 0 1 0\n";
    assertThat(read("a", GOOD + "\n" + wide + GOOD))
        .containsExactly(READ, "ids=" + "12345,".repeat(39_999) + "12345 token=0 x=0.0,0.0", READ);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          0 1 0 2 1 2 1 7        | slot ids: expected a count of 1 or more, but found "0"
          -1 5 1 0 2 1 2 1 7     | slot ids: expected a count of 1 or more, but found "-1"
          2 5                    | slot ids: the line ends after 1 of its 2 values
          1 5                    | slot skip: the line ends before its count
          1 5.5 1 0 2 1 2 1 7    | slot ids: expected an unsigned integer, but found "5.5"
          1 5 1 nan 2 1 2 1 7    | slot skip: expected a number, but found "nan"
          1 5 1 0 3 1 2 3 1 7    | slot x: expected a count of 2, but found 3
          1 5 1 0 2 1 2 1 3000000000 | slot token: 3000000000 is out of the range of i32
          1 5 1 0 2 1 2 1 7 9    | "9" follows the last slot, token
          ''                     | the line is empty
          """)
  void aBadLineHasACauseAndLeavesNoTrace(String line, String cause) {
    assertThat(read("a", GOOD + "\n" + line + "\n" + GOOD))
        .containsExactly(READ, "2: " + cause, READ);
    Feed feed = Reading.feed(folder, INPUTS);
    assertThat(folder.failure(() -> Reading.lines(feed, folder.path("a"), OnBadLine.STOP)))
        .isEqualTo("a:2: " + cause);
  }

  @Test
  void readsAllMembersOfAGzipFileAndRefusesAPartOfOne() throws IOException {
    byte[] member = Folder.gzip((GOOD + "\n").getBytes(StandardCharsets.UTF_8));
    Path file = Files.write(folder.path("a"), member);
    Files.write(file, member, StandardOpenOption.APPEND);
    Feed feed = Reading.feed(folder, INPUTS);
    assertThat(Reading.lines(feed, file, OnBadLine.STOP)).containsExactly(READ, READ);
    for (int kept : new int[] {member.length - 9, member.length + 5, 2 * member.length - 1}) {
      Files.write(file, member);
      Files.write(file, member, StandardOpenOption.APPEND);
      Files.write(file, Arrays.copyOf(Files.readAllBytes(file), kept));
      assertThat(folder.failure(() -> Reading.lines(feed, file, OnBadLine.SET_ASIDE)))
          .startsWith("a: cannot be read: ");
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          z: f32[n, 2]    | feed.conf:1:1: no slot feeds the input z: f32[n, 2]
          skip: f32[n]    | feed.conf:3:11: the input skip: f32[n] is needed, so set is_used: true
          x: f32[n, 3]    | feed.conf:4:11: the shape [2] does not fit the input x: f32[n, 3]
          x: i64[n, 2]    | feed.conf:4:11: the input x: i64[n, 2] needs a slot of type "uint64"
          ids: u64[n, k]  | feed.conf:2:11: the input ids: u64[n, ?] needs a slot with is_dense and a shape
          x: f32[]        | input x is f32[], with no axis for the examples; give it a value with --const
          """)
  void refusesSlotsThatDoNotSuitTheGraph(String inputs, String message) {
    assertThat(folder.failure(() -> Reading.feed(folder, inputs))).isEqualTo(message);
  }

  @Test
  void noticesAUsedSlotThatFeedsNothing() {
    Reading.feed(folder, "x: f32[n, k], token: i64[n, 1]");
    assertThat(folder.notices)
        .containsExactly(
            "feed.conf:2:11: ids has no effect, as the graph has no such input; it has: x, token");
  }

  private List<String> read(String name, String text) {
    return Reading.lines(
        Reading.feed(folder, INPUTS), folder.write(name, text), OnBadLine.SET_ASIDE);
  }
}
