package dev.ingot.langchain4j;

import static dev.ingot.langchain4j.TokenizerFiles.BERT;
import static dev.ingot.langchain4j.TokenizerFiles.BPE;
import static dev.ingot.langchain4j.TokenizerFiles.MPNET;
import static dev.ingot.langchain4j.TokenizerFiles.UNIGRAM;
import static dev.ingot.langchain4j.TokenizerFiles.read;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ingot.tensor.IngotException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class WordPieceTokenizerTest {
  @TempDir Path folder;

  @ParameterizedTest
  @CsvSource({
    "CAFÉS, 1 3 5 2",
    "ca$ca\u00a0猫猫, 1 4 6 4 7 7 2",
    "ca\u200bfe, 1 3 2",
    "cafex cafesss, 1 9 9 2",
    "ca[SEP]c++, 1 4 2 10 2",
    "' ', 1 2"
  })
  void tokenizesAsBertDoes(String text, String ids) {
    assertThat(read(BERT).encode(text))
        .containsExactly(Stream.of(ids.split(" ")).mapToInt(Integer::parseInt).toArray());
  }

  @Test
  void takesTheSpecialTokensFromThePostProcessor() {
    assertThat(read(MPNET).encode("cafe")).containsExactly(0, 3, 8);
  }

  @Test
  void tokenizesByBpeAndByUnigram() {
    assertThat(read(BPE).encode("ba ab😀\0")).containsExactly(1, 0, 4, 5, 6, 7, 8, 9);
    assertThat(read(UNIGRAM).encode("ab x")).containsExactly(2, 4, 2, 0, 1);
  }

  @Test
  void halfASurrogatePairSpoilsOnlyItself() {
    assertThat(read(UNIGRAM).encode("😀\uD83D")).containsExactly(2, 6, 0, 1);
  }

  @Test
  void cutsTheTextAndNeverTheTokensAroundIt() {
    assertThat(read(BERT).withMaxTokens(4).encode("[SEP] ca $")).containsExactly(1, 2, 4, 2);
    assertThat(read(UNIGRAM).withMaxTokens(3).encode("ab x")).containsExactly(2, 4, 1);
    String fromLeft = BERT.replace("\"stride\"", "\"direction\": \"Left\", \"stride\"");
    assertThat(read(fromLeft).withMaxTokens(4).encode("cafe ca $")).containsExactly(1, 4, 6, 2);
    assertThatThrownBy(() -> read(BERT).withMaxTokens(2)).hasMessageContaining("at least 3");
  }

  @Test
  void takesItsLengthFromTheModelsFilesAndNotFromItsOwn() throws IOException {
    Path file = Files.writeString(folder.resolve("tokenizer.json"), BERT);
    String text = "ca ".repeat(600);
    assertThat(WordPieceTokenizer.read(file).encode(text)).hasSize(602);
    Files.writeString(
        folder.resolve("tokenizer_config.json"),
        "{\"model_max_length\": 1000000000000000019884624838656}");
    Files.writeString(folder.resolve("config.json"), "{\"max_position_embeddings\": 514}");
    assertThat(WordPieceTokenizer.read(file).encode(text)).hasSize(514);
    Files.writeString(folder.resolve("tokenizer_config.json"), "{\"model_max_length\": 512}");
    assertThat(WordPieceTokenizer.read(file).encode(text)).hasSize(512);
    Files.writeString(folder.resolve("sentence_bert_config.json"), "{\"max_seq_length\": 256}");
    assertThat(WordPieceTokenizer.read(folder).encode(text)).hasSize(256);
    Files.writeString(folder.resolve("modules.json"), "[]");
    Path copy =
        Files.copy(file, Files.createDirectory(folder.resolve("onnx")).resolve("tokenizer.json"));
    assertThat(WordPieceTokenizer.read(copy).maxTokens()).isEqualTo(256);
  }

  @ParameterizedTest
  @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE"})
  void readsATokenizerAsEditorsSaveIt(String encoding) throws IOException {
    byte[] saved = ("\uFEFF" + BERT.replace("\n", "\r\n\t")).getBytes(encoding);
    assertThat(WordPieceTokenizer.read(new ByteArrayInputStream(saved)).encode("猫"))
        .containsExactly(1, 7, 2);
  }

  @Test
  void namesTheLineOfABadByte() throws IOException {
    Path file =
        Files.writeString(folder.resolve("t.json"), "{\n\"café\": 1}", StandardCharsets.ISO_8859_1);
    assertThatThrownBy(() -> WordPieceTokenizer.read(file))
        .hasMessageStartingWith(file + ":2: a byte here is not UTF-8");
  }

  static Stream<String> brokenFiles() {
    return Stream.of(
        "",
        "[PAD]\n[UNK]",
        "{\"decoder\": " + "[".repeat(100_000),
        "{\"model\": {\"type\": \"BPE\"}}");
  }

  @ParameterizedTest(name = "{index}")
  @MethodSource("brokenFiles")
  void refusesABrokenFile(String json) {
    assertThatThrownBy(() -> read(json))
        .isInstanceOf(IngotException.class)
        .hasMessageContaining("no tokenizer.json")
        .message()
        .hasSizeLessThan(2000);
  }
}
