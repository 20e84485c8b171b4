package dev.ingot.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import dev.ingot.cli.terminal.ExitStatus;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Npy;
import dev.ingot.tensor.Tensor;
import java.io.IOException;
import java.nio.file.Files;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class GenerateCommandTest extends CommandLines {
  /** The next token is the sum of all so far, or the nearest that there is. */
  private static final String SUMS =
      """
      graph sums(input_ids: i64[n, s], past: f32[n, p]) -> (logits, present) {
        present = concat(past, cast(input_ids, type="f32"), axis=1)
        sum = reshape(reduce_sum(present, axes=[1]), shape=[n, 1, 1])
        logits = neg(abs(sub(cast(iota(size=20), type="f32"), sum)))
      }""";

  @BeforeEach
  void writeModel() throws IOException {
    Files.writeString(folder.resolve("sums.ir"), SUMS);
  }

  @Test
  void printsTheNewTokens() {
    assertThat(ingot("generate @/sums.ir --tokens 1,2 --max-new-tokens 4").out().strip())
        .isEqualTo("3,6,12,19");
  }

  @Test
  void continuesTextWithAFolderAsHubsLayItOut() throws IOException {
    Files.createDirectory(folder.resolve("onnx"));
    assertThat(ingot("compile @/sums.ir -o @/onnx/model.jar").status()).isZero();
    Files.writeString(folder.resolve("config.json"), "{\"eos_token_id\": 8}");
    Files.writeString(
        folder.resolve("tokenizer.json"),
        """
        {"model": {"type": "WordLevel", "unk_token": "?", "vocab": {"?": 0, "two": 2, "four": 4, "end": 8}}}""");
    String expected =
        """
        {"tokens":[2,4,8],"text":" two four","promptTokens":1,"stopReason":"end_token"}""";
    assertThat(ingot("generate @ --prompt two --json").out().strip()).isEqualTo(expected);
    assertThat(ingot("generate @/onnx/model.jar --prompt two").out().strip()).isEqualTo("two four");
  }

  @Test
  void timesThePromptAndDecodingPastAnyEndToken() throws IOException {
    Files.writeString(folder.resolve("config.json"), "{\"eos_token_id\": 19}");
    Result result =
        ingot("bench @/sums.ir --prompt-tokens 30 --new-tokens 5 --seconds 0.01 --json");
    JsonObject rates = JsonParser.parseString(result.out()).getAsJsonObject();
    assertThat(rates.get("promptTokensPerSecond").getAsDouble()).isPositive().isFinite();
    assertThat(rates.get("tokensPerSecond").getAsDouble()).isPositive().isFinite();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"generate --tokens 1 --max-new-tokens 2", "bench --new-tokens 2 --seconds 0.01"})
  void takesAnInputInNumPysDefaultType(String command) throws IOException {
    Files.writeString(
        folder.resolve("biased.ir"),
        SUMS.replace("past: ", "bias: f32[20], past: ")
            .replace("), sum)))", "), add(sum, bias))))"));
    Npy.write(folder.resolve("bias.npy"), Tensor.zeros(ElementType.F64, 20));
    Result result = ingot(command + " @/biased.ir --input bias=@/bias.npy");
    assertThat(result.err()).isEmpty();
    assertThat(result.status()).isZero();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          generate @/sums.ir                           | either --tokens or --prompt
          generate @/sums.ir --tokens 1 --prompt a     | either --tokens or --prompt
          generate @/sums.ir --prompt a                | tokenizer.json; without it, give --tokens
          generate @/sums.ir --tokens 1 --top-p 0      | top-p must be above 0
          generate @ --tokens 1                        | must hold a model.onnx
          generate @/absent.onnx --tokens 1            | absent.onnx
          bench @/sums.ir --new-tokens 1               | --new-tokens at least 2
          """)
  void refusesBadInput(String line, String message) {
    Result result = ingot(line);
    assertThat(result.status()).isEqualTo(ExitStatus.BAD_INPUT);
    assertThat(result.err()).contains(message);
  }
}
