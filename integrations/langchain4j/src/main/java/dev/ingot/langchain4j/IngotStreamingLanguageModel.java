package dev.ingot.langchain4j;

import dev.ingot.generation.Completion;
import dev.ingot.generation.GenerationOptions;
import dev.ingot.generation.Generator;
import dev.ingot.generation.Prompt;
import dev.ingot.generation.TokenStream;
import dev.langchain4j.model.StreamingResponseHandler;
import dev.langchain4j.model.language.StreamingLanguageModel;
import dev.langchain4j.model.output.FinishReason;
import dev.langchain4j.model.output.Response;
import dev.langchain4j.model.output.TokenUsage;

/**
 * Continues a prompt with a compiled language model, and hands on the text as it comes. It works on
 * the calling thread, and returns after {@code onComplete} or {@code onError}. An interrupt, or an
 * exception from {@code onNext}, ends the generation with {@code onError}. Any number of threads
 * may use it.
 *
 * <pre>{@code
 * Generator generator = Generator.of(model).withFolder(Path.of("smol"));
 * new IngotStreamingLanguageModel(generator, GenerationOptions.defaults()).generate("Once", handler);
 * }</pre>
 */
public final class IngotStreamingLanguageModel implements StreamingLanguageModel {
  private final Generator generator;
  private final GenerationOptions options;

  /** Takes a generator that has a tokenizer, and the options of every generation. */
  public IngotStreamingLanguageModel(Generator generator, GenerationOptions options) {
    this.generator = generator;
    this.options = options;
  }

  @Override
  public void generate(String prompt, StreamingResponseHandler<String> handler) {
    Completion completion;
    try (TokenStream stream = generator.stream(Prompt.ofText(prompt), options)) {
      while (stream.hasNext()) {
        String text = stream.next().text();
        if (!text.isEmpty()) {
          handler.onNext(text);
        }
      }
      completion = stream.finish();
    } catch (RuntimeException failure) {
      handler.onError(failure);
      return;
    }
    handler.onComplete(
        Response.from(
            completion.text(),
            new TokenUsage(completion.promptTokens(), completion.tokens().size()),
            switch (completion.stopReason()) {
              case END_TOKEN -> FinishReason.STOP;
              case MAX_NEW_TOKENS, CONTEXT_FULL -> FinishReason.LENGTH;
              case CANCELLED -> FinishReason.OTHER;
            }));
  }
}
