package dev.ingot.samples.search;

import static org.assertj.core.api.Assertions.assertThat;

import dev.langchain4j.data.embedding.Embedding;
import dev.langchain4j.data.segment.TextSegment;
import dev.langchain4j.model.embedding.EmbeddingModel;
import dev.langchain4j.model.output.Response;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SearchTest {
  @TempDir Path folder;

  @Test
  void splitsTextFilesIntoParagraphsThatTheModelCanRead() throws IOException {
    Path notes =
        Files.writeString(
            folder.resolve("my notes.TXT"),
            "\r\nCafé\tau\r\nlait\r\n \r\nThe end",
            StandardCharsets.UTF_16);
    Path words =
        Files.writeString(
            Files.createDirectory(folder.resolve("sub")).resolve("w.md"),
            "w\n".repeat(Passage.MAX_WORDS + 1));
    Files.writeString(folder.resolve("picture.png"), "no text");
    assertThat(Passage.readAll(folder))
        .containsExactly(
            new Passage(notes, 2, "Café au lait"),
            new Passage(notes, 5, "The end"),
            new Passage(words, 1, "w ".repeat(Passage.MAX_WORDS).strip()),
            new Passage(words, Passage.MAX_WORDS + 1, "w"));
  }

  @Test
  void ranksPassagesByTheirAngleToTheQuestion() {
    List<Passage> passages =
        Stream.of("bbb", "ab", "aaab").map(text -> new Passage(folder, 1, text)).toList();
    assertThat(new Index(new CountingModel(), passages).search("a", 2))
        .extracting(hit -> hit.passage().text())
        .containsExactly("aaab", "ab");
  }

  /** Embeds a text as its numbers of a and of b. */
  private static final class CountingModel implements EmbeddingModel {
    @Override
    public Response<List<Embedding>> embedAll(List<TextSegment> segments) {
      return Response.from(
          segments.stream()
              .map(TextSegment::text)
              .map(
                  text ->
                      Embedding.from(
                          new float[] {
                            text.replace("b", "").length(), text.replace("a", "").length()
                          }))
              .toList());
    }
  }
}
