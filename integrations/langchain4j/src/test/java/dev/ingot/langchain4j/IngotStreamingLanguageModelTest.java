package dev.ingot.langchain4j;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.compiler.CompileOptions;
import dev.ingot.compiler.Ingot;
import dev.ingot.generation.GenerationOptions;
import dev.ingot.generation.Generator;
import dev.ingot.runtime.Model;
import dev.langchain4j.model.StreamingResponseHandler;
import dev.langchain4j.model.output.Response;
import java.io.ByteArrayInputStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class IngotStreamingLanguageModelTest {
  /** After each token comes the one with the next id. */
  private static final String COUNTER =
      """
      graph counter(input_ids: i64[n, m]) -> (logits) {
        next = add(reshape(cast(input_ids, type="f32"), shape=[n, m, 1]), 1)
        logits = neg(abs(sub(cast(iota(size=10), type="f32"), next)))
      }""";

  private static final String TOKENIZER =
      TokenizerFiles.BPE.replaceFirst(
          "\\{",
          "{\"decoder\": {\"type\": \"ByteLevel\", \"add_prefix_space\": false, \"trim_offsets\": true},");

  @Test
  void streamsWholeCharactersAndTellsHowItEnded() {
    try (Model model = Ingot.compile("counter.ir", COUNTER, CompileOptions.defaults()).load()) {
      Generator generator =
          Generator.of(model)
              .withTokenizer(new ByteArrayInputStream(TOKENIZER.getBytes(StandardCharsets.UTF_8)));
      GenerationOptions options = GenerationOptions.defaults();
      assertThat(events(generator, options.withEndTokens(9), "ab"))
          .containsExactly(" ab", "😀", "STOP after 1 + 6:  ab😀");
      assertThat(events(generator, options.withMaxNewTokens(1), "ab"))
          .containsExactly(" ab", "LENGTH after 1 + 1:  ab");
      assertThat(events(generator, options, "")).containsExactly("the prompt has no tokens");
    }
  }

  private static List<String> events(Generator generator, GenerationOptions options, String text) {
    List<String> events = new ArrayList<>();
    new IngotStreamingLanguageModel(generator, options)
        .generate(
            text,
            new StreamingResponseHandler<>() {
              @Override
              public void onNext(String piece) {
                events.add(piece);
              }

              @Override
              public void onComplete(Response<String> all) {
                events.add(
                    "%s after %d + %d: %s"
                        .formatted(
                            all.finishReason(),
                            all.tokenUsage().inputTokenCount(),
                            all.tokenUsage().outputTokenCount(),
                            all.content()));
              }

              @Override
              public void onError(Throwable error) {
                events.add(error.getMessage());
              }
            });
    return events;
  }
}
